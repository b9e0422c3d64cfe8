// Resolves a target once, from the store.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { runInNewContext } from 'node:vm';
import type { Match } from '../client/control-api.ts';
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { Dict, type Value } from '../lang/values.ts';
import { decodeDict } from '../link/codec.ts';
import { entryReader } from '../link/some-entries.ts';
import { type DataKind, listMinions } from '../store/minions.ts';
import { currentRoster } from '../store/roster-cache.ts';
import type { Db } from '../store/schema.ts';
import { inChunks } from '../store/store.ts';
import { BrineError } from '../system/failure.ts';
import { compileTarget } from '../target/match.ts';

export interface Target {
  readonly tgt: Value;
  readonly tgtType: string;
  readonly delimiter?: string | undefined;
}

type Row = { readonly id: string } & Partial<Record<DataKind, Uint8Array | null>>;

const MINIONS_AT_ONCE = 500;
const MATCH_MS = 1000;

/** Nothing but a script's timeout can interrupt a regular expression, and this thread serves every connection. */
function inTime<T>(work: () => T): T {
  // The timeout also runs while a busy host gives the master no turn, which is not the target's fault.
  const before = process.cpuUsage();
  while (process.cpuUsage(before).user / 1000 < MATCH_MS / 2) {
    try {
      return runInNewContext('work()', { work }, { timeout: MATCH_MS }) as T;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    }
  }
  throw new BrineError('argument.invalid', `the target's regular expression took more than ${MATCH_MS} ms to match`);
}

async function* inParts(db: Db, kinds: readonly DataKind[]): AsyncGenerator<Row[]> {
  if (!kinds.includes('pillar')) {
    const roster = await currentRoster(db, kinds.includes('grains'));
    return yield* inChunks(
      Array.from(roster, ([id, grains]) => ({ id, grains })),
      MINIONS_AT_ONCE,
    );
  }
  // Pillar can be large, so it is neither kept in memory nor read in one go.
  for (let after = ''; ; await nextTurn()) {
    const rows = await listMinions(db, kinds, { after, limit: MINIONS_AT_ONCE });
    yield rows;
    if (rows.length < MINIONS_AT_ONCE) return;
    after = rows.at(-1)!.id;
  }
}

export async function resolveTarget(db: Db, opts: Dict, { tgt, tgtType, delimiter }: Target): Promise<Match> {
  const target = compileTarget(tgt, tgtType, { nodegroups: setting(opts, 'nodegroups'), delimiter });
  const kinds = (['grains', 'pillar'] as const).filter((kind) => target.needs[kind]);
  const match: Match = { minions: [], unknown: [], undecided: [] };
  const [decode, nothing] = [target.topKeys ? entryReader(target.topKeys) : decodeDict, new Dict()];
  const read = (row: Row, kind: DataKind) => (target.needs[kind] && row[kind] ? decode(row[kind]) : nothing);
  // Without its data, a minion would match every `not G@...`.
  const isDecided = (row: Row) => kinds.every((kind) => row[kind]);
  const known = new Set<string>();
  for await (const some of inParts(db, kinds)) {
    if (tgtType === 'list') for (const { id } of some) known.add(id);
    const minions = some
      .filter(isDecided)
      .map((row) => ({ id: row.id, grains: read(row, 'grains'), pillar: read(row, 'pillar') }));
    const sift = () => minions.filter(target.matches).map(({ id }) => id);
    match.minions.push(...(target.hasRegex ? inTime(sift) : sift()));
    match.undecided.push(...some.flatMap((row) => (isDecided(row) ? [] : row.id)));
  }
  if (tgtType === 'list') {
    match.unknown = (Array.isArray(tgt) ? tgt.map(str) : str(tgt).split(',')).filter(
      (id) => id !== '' && !known.has(id),
    );
  }
  return match;
}

/** For a target that a minion gives. With globs on pillar it could spell out another's secrets, one letter at a time. */
export function withExactPillar(target: Target): Target {
  const tgtType = { pillar: 'pillar_exact', compound: 'compound_pillar_exact' }[target.tgtType] ?? target.tgtType;
  if (tgtType !== 'pillar_pcre') return { ...target, tgtType };
  throw new BrineError('permission.denied', 'a minion may not match pillar by a regular expression');
}
