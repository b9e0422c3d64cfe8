// The `cache` runner: the grains and pillar that the master holds for targeting.
import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { decodeDict } from '../../link/codec.ts';
import { minionData } from '../../store/listings.ts';
import { clearMinionData, type DataKind } from '../../store/minions.ts';
import { resolveTarget } from '../targeting.ts';
import { defineRunner } from './declare.ts';

const tgt_type = p.text.default('glob');

function reader(kind: DataKind) {
  return defineRunner({
    name: `cache.${kind}`,
    doc: `Show the ${kind} that the master holds for the targeted minions.`,
    example: `cache.${kind} 'web*'`,
    params: { tgt: p.value.default('*'), tgt_type },
    async run({ store, config }, args) {
      const { minions } = await resolveTarget(store.db, config.opts, { tgt: args.tgt, tgtType: args.tgt_type });
      // Only their rows are read: a node classifier asks about one minion for each state run in the fleet.
      const rows = await minionData(store.db, minions, [kind]);
      const read = (bytes: Uint8Array | null | undefined) => (bytes ? decodeDict(bytes) : new Dict());
      return new Dict(minions.toSorted().map((id) => [id, read(rows.get(id)?.[kind])]));
    },
  });
}

function clearer(name: string, kinds: DataKind[]) {
  return defineRunner({
    name: `cache.clear_${name}`,
    doc: `Forget the ${kinds.join(' and ')} of the targeted minions, until each next connects or refreshes.`,
    example: `cache.clear_${name} web1`,
    params: { tgt: p.value.default(null), tgt_type },
    async run({ store, config }, args) {
      if (args.tgt === null) return false;
      const { minions } = await resolveTarget(store.db, config.opts, { tgt: args.tgt, tgtType: args.tgt_type });
      await store.write((transaction) => clearMinionData(transaction, minions, kinds));
      return true;
    },
  });
}

export const cacheRunners = [
  reader('grains'),
  reader('pillar'),
  clearer('grains', ['grains']),
  clearer('pillar', ['pillar']),
  clearer('all', ['grains', 'pillar']),
];
