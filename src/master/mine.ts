// Reads the mine, as far as the reader may.
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { asList, Dict } from '../lang/values.ts';
import { decodeValue } from '../link/codec.ts';
import { mineEntries } from '../store/mine.ts';
import { BrineError } from '../system/failure.ts';
import { isGranted } from './grants.ts';
import type { Services } from './services.ts';
import { resolveTarget, type Target, withExactPillar } from './targeting.ts';

/** By name, and then by minion. Without a reader, it is the master that asks. */
export async function readMine(
  { store, config }: Pick<Services, 'store' | 'config'>,
  target: Target,
  names: readonly string[],
  reader: string | undefined,
): Promise<Dict> {
  const { opts } = config;
  const resolve = async (each: Target) => (await resolveTarget(store.db, opts, each)).minions;
  const grants = setting(opts, 'mine_get');
  const allowed = names.filter((name) => reader === undefined || grants.size === 0 || isGranted(grants, reader, name));
  const entries = await mineEntries(
    store.db,
    await resolve(reader === undefined ? target : withExactPillar(target)),
    allowed,
  );

  const audiences = new Map<string, boolean>();
  const mayRead = async (audience: Uint8Array | null) => {
    if (audience === null || reader === undefined) return true;
    const key = Buffer.from(audience).toString('base64');
    if (!audiences.has(key)) audiences.set(key, (await membersOf(audience, resolve)).includes(reader));
    return audiences.get(key);
  };
  const found = new Map<string, Dict>();
  for (const { minion, name, value, audience } of entries)
    if (await mayRead(audience)) found.set(name, (found.get(name) ?? new Dict()).set(minion, decodeValue(value)));
  return new Dict(found);
}

/** An audience that is malformed has nobody in it. */
async function membersOf(audience: Uint8Array, resolve: (target: Target) => Promise<string[]>): Promise<string[]> {
  try {
    const [tgt = '', tgtType = 'glob'] = asList(decodeValue(audience));
    return await resolve({ tgt, tgtType: str(tgtType) });
  } catch (error) {
    if (error instanceof BrineError && !error.code.startsWith('store.')) return [];
    throw error;
  }
}
