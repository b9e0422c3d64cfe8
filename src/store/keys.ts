// Minions' public keys, and what follows when one is accepted or taken away.
import { dict } from '../lang/values.ts';
import type { PublicKey } from '../link/identity.ts';
import { abandonJobs } from './assignments.ts';
import { appendEvent } from './events.ts';
import { prepared } from './prepared.ts';
import { touchRoster } from './roster.ts';
import type { Db, KeyState, Schema } from './schema.ts';
import { inChunks, type Transaction } from './store.ts';
import { enrolDirectly, syndicOf } from './syndic-minions.ts';
import { dismissSyndic } from './syndic-presence.ts';

export type KeyRow = Schema['minion_keys'];
export type KeyAction = 'accept' | 'reject' | 'delete';

/** Anyone who can reach the port can ask, so the number of keys that nobody has accepted is bounded. */
export const MAX_UNACCEPTED_KEYS = 20_000;

const AUTH_ACTS = { accepted: 'accept', pending: 'pend', rejected: 'reject', denied: 'denied' } as const;

export function listKeys(db: Db): Promise<KeyRow[]> {
  return db.selectFrom('minion_keys').selectAll().orderBy('id').execute();
}

/** Without ids, all of them. */
export async function acceptedKeys(db: Db, ids?: readonly string[]): Promise<KeyRow[]> {
  const all = db.selectFrom('minion_keys').selectAll().where('state', '=', 'accepted');
  if (!ids) return all.execute();
  const pages = [];
  for (const chunk of inChunks(ids)) pages.push(await all.where('id', 'in', chunk).execute());
  return pages.flat();
}

export interface Applicant {
  readonly id: string;
  readonly key: PublicKey;
  readonly address: string;
  /** What the settings say should become of a key that is new or pending. */
  readonly policy: 'accepted' | 'pending' | 'rejected';
  /** `open_mode`: any key takes the id. */
  readonly isOpen: boolean;
}

const selectKeys = prepared((db, { id }: { id: string }) =>
  db
    .selectFrom('minion_keys')
    .leftJoin('minions', 'minions.id', 'minion_keys.id')
    .select(['state', 'minion_keys.fingerprint', 'minions.id as minion', 'run'])
    .where('minion_keys.id', '=', id),
);

/** Decides where an offered key stands, and stores it. `replaced` means that another key has just lost the id. */
export async function offerKey(
  transaction: Transaction,
  { id, key, address, policy, isOpen }: Applicant,
): Promise<{ state: KeyState | 'full'; replaced: boolean }> {
  const { db, now } = transaction;
  const rows = await selectKeys(db, { id });
  const main = rows.find((row) => row.state !== 'denied');
  const isRival = main !== undefined && main.fingerprint !== key.fingerprint;
  const isUndecided = main === undefined || main.state === 'pending';
  // Only an operator can take an id away from a minion behind a syndic.
  const isTaken = isUndecided && policy === 'accepted' && Boolean(await syndicOf(db, id));
  const standing = isUndecided ? (isTaken ? 'pending' : policy) : main.state;
  const state = isOpen ? 'accepted' : isRival && standing !== 'rejected' ? 'denied' : standing;
  const isKnown = rows.some(
    (row) => row.state === state && (row.fingerprint === key.fingerprint || state === 'rejected'),
  );
  const announce = () =>
    appendEvent(
      transaction,
      'salt/auth',
      dict({ id, act: AUTH_ACTS[state], result: state === 'accepted' || state === 'pending', pub: key.pem }),
    );
  // Reactors wait for `accept` also where an operator accepted the key.
  if (isKnown && state === 'accepted' && main?.minion && main.run === null) await announce();
  if (isKnown) return { state, replaced: false };
  if (rows.length === 0 && state !== 'accepted' && (await countUnaccepted(db)) >= MAX_UNACCEPTED_KEYS) {
    return { state: 'full', replaced: false };
  }
  const replaced = await putKey(transaction, { id, state, ...key, address, changed_at: now });
  await announce();
  return { state, replaced };
}

/**
 * Acts on exactly the key that the operator saw, or on nothing if it has changed since.
 * `cutOff` means that the key which was accepted for this id no longer is.
 */
export async function changeKey(
  transaction: Transaction,
  action: KeyAction,
  { id, state, fingerprint }: Pick<KeyRow, 'id' | 'state' | 'fingerprint'>,
): Promise<{ isDone: boolean; cutOff: boolean }> {
  const { db, now } = transaction;
  if (action === 'accept' && state === 'accepted') return { isDone: false, cutOff: false };
  const row = await db
    .deleteFrom('minion_keys')
    .where('id', '=', id)
    .where('state', '=', state)
    .where('fingerprint', '=', fingerprint)
    .returningAll()
    .executeTakeFirst();
  if (!row) return { isDone: false, cutOff: false };
  if (state === 'accepted')
    await dismiss(transaction, id, `Its key was ${action === 'delete' ? 'deleted' : 'rejected'}.`);
  const moved = { ...row, state: action === 'accept' ? 'accepted' : 'rejected', changed_at: now } as const;
  const replaced = action !== 'delete' && (await putKey(transaction, moved));
  await appendEvent(transaction, 'salt/key', dict({ id, act: action, result: true }));
  return { isDone: true, cutOff: state === 'accepted' || replaced };
}

/** Returns whether it took the place of an accepted key. */
async function putKey(transaction: Transaction, row: KeyRow): Promise<boolean> {
  const { db } = transaction;
  const displaced = await db
    .deleteFrom('minion_keys')
    .where('id', '=', row.id)
    .where('state', row.state === 'denied' ? '=' : '!=', 'denied')
    .returning('state')
    .execute();
  const replaced = displaced.some(({ state }) => state === 'accepted');
  if (replaced) await dismiss(transaction, row.id, 'Its key was replaced.');
  await db.insertInto('minion_keys').values(row).execute();
  if (row.state === 'accepted') await enrolDirectly(transaction, row.id);
  return replaced;
}

async function dismiss(transaction: Transaction, id: string, why: string): Promise<void> {
  await transaction.db.deleteFrom('minions').where('id', '=', id).execute();
  transaction.news.standings.add(id);
  await abandonJobs(transaction, id, why);
  await dismissSyndic(transaction, id);
  await touchRoster(transaction, [id]);
}

async function countUnaccepted(db: Db): Promise<number> {
  const { count } = await db
    .selectFrom('minion_keys')
    .select((row) => row.fn.countAll<number>().as('count'))
    .where('state', '!=', 'accepted')
    .executeTakeFirstOrThrow();
  return count;
}
