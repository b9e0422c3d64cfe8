// What one master has synced goes through the store to all the others, so that they run the same code.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { type Config, databaseUrl } from '../config/load.ts';
import { syncedAt, syncedRoot } from '../extensions/folders.ts';
import { changeSynced, sourcesUnder } from '../extensions/sync.ts';
import { normalizeServedPath } from '../files/roots.ts';
import { readFact, setFact } from '../store/facts.ts';
import type { Transaction } from '../store/store.ts';
import type { Chores } from './chores.ts';
import type { Services } from './services.ts';

const POLL_MS = 2000;

/** Base64, by path. */
const filesSchema = z.record(z.string().check(z.refine((path) => normalizeServedPath(path) === path)), z.string());

function readSynced(config: Config): Record<string, string> {
  const root = syncedRoot(config);
  return Object.fromEntries(sourcesUnder(root).map((path) => [path, readFileSync(join(root, path), 'base64')]));
}

/** Call it before a job, and what it returns in the transaction that finishes the job. */
export function sharingExtensions(config: Config): (transaction: Transaction) => Promise<void> {
  const before = syncedAt(config);
  return async (transaction) => {
    if (syncedAt(config) === before) return;
    const files = JSON.stringify(readSynced(config));
    await setFact(transaction, 'extensions', files);
    await setFact(transaction, 'extensions_digest', createHash('sha256').update(files).digest('hex'));
  };
}

export async function followExtensions({ config, store }: Services, chores: Chores): Promise<void> {
  let seen: string | undefined;
  const catchUp = async () => {
    const digest = await readFact(store.db, 'extensions_digest');
    if (digest === seen) return;
    writeSynced(config, filesSchema.parse(JSON.parse((await readFact(store.db, 'extensions')) ?? '{}')));
    seen = digest;
  };
  await catchUp();
  // With SQLite there is no other master.
  if (databaseUrl(config)) chores.every(POLL_MS, 'following synced extensions', catchUp);
}

function writeSynced(config: Config, wanted: Record<string, string>): void {
  const present = readSynced(config);
  const changed = Object.entries(wanted).filter(([path, content]) => present[path] !== content);
  const written = new Map(changed.map(([path, content]) => [path, Buffer.from(content, 'base64')]));
  changeSynced(
    config,
    syncedRoot(config),
    written,
    Object.keys(present).filter((path) => !Object.hasOwn(wanted, path)),
  );
}
