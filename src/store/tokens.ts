// Sessions and API tokens. Only their hashes are kept, so neither the database nor a backup lets anyone log in.
import { createHash, randomBytes } from 'node:crypto';
import { prepared } from './prepared.ts';
import type { Db, Schema } from './schema.ts';
import type { Transaction } from './store.ts';

export type TokenRow = Schema['tokens'];

/** The `backend` of a token that belongs to a machine, and not to a login. */
export const API_TOKEN = 'token';

export const newToken = () => randomBytes(32).toString('hex');

/** Tokens are random, so a fast hash is enough. */
const hashOf = (token: string) => createHash('sha256').update(token).digest('hex');

export async function addToken(
  { db, now }: Transaction,
  token: string,
  { ttlMs, ...holder }: Pick<TokenRow, 'backend' | 'name' | 'detail'> & { ttlMs: number | undefined },
): Promise<TokenRow> {
  await db.deleteFrom('tokens').where('expires_at', '<=', now).execute();
  const expiry = ttlMs === undefined ? null : now + Math.round(ttlMs);
  const row = { ...holder, hash: hashOf(token), created_at: now, expires_at: expiry };
  await db.insertInto('tokens').values(row).execute();
  return row;
}

function unexpired(db: Db, now: number) {
  return db
    .selectFrom('tokens')
    .selectAll()
    .where((where) => where.or([where('expires_at', 'is', null), where('expires_at', '>', now)]));
}

const selectByHash = prepared((db, { now, hash }: { now: number; hash: string }) =>
  unexpired(db, now).where('hash', '=', hash),
);

export async function findToken(db: Db, now: number, token: string): Promise<TokenRow | undefined> {
  return (await selectByHash(db, { now, hash: hashOf(token) }))[0];
}

export function listTokens(db: Db, now: number): Promise<TokenRow[]> {
  return unexpired(db, now).orderBy('name').orderBy('created_at').execute();
}

/** An API token is only revoked by its name: one script's logout must not lock out the others. */
export async function endSession({ db }: Transaction, token: string): Promise<void> {
  await db.deleteFrom('tokens').where('hash', '=', hashOf(token)).where('backend', '!=', API_TOKEN).execute();
}

/** Returns how many there were. */
export async function revokeTokens({ db }: Transaction, backend: string, name: string): Promise<number> {
  const those = db.deleteFrom('tokens').where('backend', '=', backend).where('name', '=', name);
  return (await those.returning('hash').execute()).length;
}
