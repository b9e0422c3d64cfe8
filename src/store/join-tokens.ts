// One-time tokens that get a new minion's key accepted. Only their hashes are stored.
import { fnmatch } from '../lang/fnmatch.ts';
import { dict } from '../lang/values.ts';
import { hashOfSecret } from '../link/join-token.ts';
import { formatTime } from '../system/time.ts';
import { appendEvent } from './events.ts';
import { type Applicant, offerKey } from './keys.ts';
import type { Db, Schema } from './schema.ts';
import type { Transaction } from './store.ts';

export type JoinTokenRow = Schema['join_tokens'];

/** For this long after it has expired, a token is refused with the true reason. */
const REMEMBERED_MS = 30 * 86_400_000;

/** Names a token in lists and events, and is of no use for joining. */
export const labelOf = (hash: string) => hash.slice(0, 12);

export async function addJoinToken(
  transaction: Transaction,
  token: Pick<JoinTokenRow, 'hash' | 'ids' | 'issued_by' | 'expires_at'>,
): Promise<void> {
  const { db, now } = transaction;
  await db
    .deleteFrom('join_tokens')
    .where('expires_at', '<', now - REMEMBERED_MS)
    .execute();
  await db.insertInto('join_tokens').values(token).execute();
  const data = dict({ token: labelOf(token.hash), ids: token.ids, user: token.issued_by });
  await appendEvent(transaction, 'brine/join/issued', data);
}

export function listJoinTokens(db: Db): Promise<JoinTokenRow[]> {
  return db.selectFrom('join_tokens').selectAll().orderBy('expires_at').execute();
}

/** False if no token with that label could still be used. */
export async function revokeJoinToken(transaction: Transaction, label: string): Promise<boolean> {
  const { db, now } = transaction;
  const token = (await listJoinTokens(db)).find(({ hash }) => labelOf(hash) === label);
  if (!token || whySpent(token, now)) return false;
  await db.updateTable('join_tokens').set({ revoked_at: now }).where('hash', '=', token.hash).execute();
  await appendEvent(transaction, 'brine/join/revoked', dict({ token: label }));
  return true;
}

export function whySpent({ used_at, used_by, revoked_at, expires_at }: JoinTokenRow, now: number): string | undefined {
  if (used_at !== null) return `was already used, by ${used_by} at ${formatTime(used_at)}`;
  if (revoked_at !== null) return `was revoked at ${formatTime(revoked_at)}`;
  return now < expires_at ? undefined : `expired at ${formatTime(expires_at)}`;
}

/**
 * As `offerKey`, with the secret of a token if the applicant showed one. A token does what `auto_accept` would: it neither
 * overrules a rejection nor takes an id from another key, and is then not spent.
 */
export async function offerKeyAndToken(
  transaction: Transaction,
  applicant: Applicant,
  secret: string | undefined,
): Promise<Awaited<ReturnType<typeof offerKey>> | { refusal: string }> {
  if (secret === undefined) return offerKey(transaction, applicant);
  const [{ db, now }, { id, address, policy }, hash] = [transaction, applicant, hashOfSecret(secret)];
  const token = await db.selectFrom('join_tokens').selectAll().where('hash', '=', hash).executeTakeFirst();
  if (!token) return { refusal: 'its join token is not one that this master has issued' };
  // The host that used it may repeat itself, as after a reply that was lost.
  if (token.used_by === id && (await isAccepted(db, applicant))) return { state: 'accepted', replaced: false };
  const why = whySpent(token, now) ?? (fnmatch(id, token.ids) ? undefined : `is only for the ids '${token.ids}'`);
  if (why) return { refusal: `its join token ${why}` };

  const offer = await offerKey(transaction, { ...applicant, policy: policy === 'rejected' ? policy : 'accepted' });
  if (offer.state !== 'accepted') return offer;
  await db.updateTable('join_tokens').set({ used_at: now, used_by: id }).where('hash', '=', hash).execute();
  await appendEvent(transaction, 'brine/join/used', dict({ token: labelOf(hash), id, address }));
  return offer;
}

async function isAccepted(db: Db, { id, key }: Applicant): Promise<boolean> {
  const rows = await db.selectFrom('minion_keys').select(['state', 'fingerprint']).where('id', '=', id).execute();
  return rows.some(({ state, fingerprint }) => state === 'accepted' && fingerprint === key.fingerprint);
}
