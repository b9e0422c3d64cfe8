// Empty files, devices and named pipes.
import { type Stats, utimesSync, writeFileSync } from 'node:fs';
import { Dict, dict } from '../../lang/values.ts';
import { currentUmask } from '../../system/atomic.ts';
import { runTool } from './flags.ts';
import { type Metadata, metadataChanges, setMetadata } from './metadata.ts';
import { requireStat, statOf } from './paths.ts';

export const NODE_KINDS = { c: 'char', b: 'block', p: 'pipe' } as const;

export interface Node {
  readonly name: string;
  readonly ntype: keyof typeof NODE_KINDS;
  readonly major: number;
  readonly minor: number;
}

/** A time that is left out is now. */
export function touchPath(path: string, atime?: number, mtime?: number): void {
  if (!statOf(path)) writeFileSync(path, '', { flag: 'a' });
  const now = Date.now() / 1000;
  utimesSync(path, atime ?? now, mtime ?? now);
}

/** Linux spreads the two numbers over the bits of one. */
export function deviceNumbers({ rdev }: Stats): [major: number, minor: number] {
  return [(rdev >>> 8) & 0xfff, (rdev & 0xff) | ((rdev >>> 12) & 0xfff00)];
}

/** Returns the changes. */
export async function makeNode({ name, ntype, major, minor }: Node, wanted: Metadata): Promise<Dict> {
  await runTool('mknod', '-m', '600', '--', name, ntype, ...(ntype === 'p' ? [] : [String(major), String(minor)]));
  const made = requireStat(name, false);
  const mode = wanted.mode ?? 0o600;
  setMetadata(name, made, { ...wanted, mode });
  const what = { c: 'Character device', b: 'Block device', p: 'Fifo pipe' }[ntype];
  return new Dict([
    ...dict({ new: `${what} ${name} created.` }),
    ...metadataChanges({ ...made, mode: mode & ~currentUmask() }, { mode: wanted.mode }),
  ]);
}
