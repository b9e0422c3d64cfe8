// Resolves a target once, from the store.
import type { Match } from '../client/control-api.ts';
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { Dict, type Value } from '../lang/values.ts';
import { decodeDict } from '../link/codec.ts';
import { listMinions } from '../store/minions.ts';
import type { Db } from '../store/schema.ts';
import { BrineError } from '../system/failure.ts';
import { compileTarget } from '../target/match.ts';

export interface Target {
  readonly tgt: Value;
  readonly tgtType: string;
  readonly delimiter?: string | undefined;
}

export async function resolveTarget(db: Db, opts: Dict, { tgt, tgtType, delimiter }: Target): Promise<Match> {
  const target = compileTarget(tgt, tgtType, { nodegroups: setting(opts, 'nodegroups'), delimiter });
  const kinds = (['grains', 'pillar'] as const).filter((kind) => target.needs[kind]);
  const rows = await listMinions(db, kinds);
  const match: Match = { minions: [], unknown: [], undecided: [] };
  const read = (bytes: Uint8Array | null | undefined) => (bytes ? decodeDict(bytes) : new Dict());
  for (const row of rows) {
    // Without its data, a minion would match every `not G@...`.
    if (kinds.some((kind) => !row[kind])) match.undecided.push(row.id);
    else if (target.matches({ id: row.id, grains: read(row.grains), pillar: read(row.pillar) }))
      match.minions.push(row.id);
  }
  if (tgtType === 'list') {
    const known = new Set(rows.map(({ id }) => id));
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
