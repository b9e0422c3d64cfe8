// The `cache` runner: the grains and pillar that the master holds for targeting.
import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { decodeDict } from '../../link/codec.ts';
import { clearMinionData, type DataKind, listMinions } from '../../store/minions.ts';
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
      const wanted = new Set(
        (await resolveTarget(store.db, config.opts, { tgt: args.tgt, tgtType: args.tgt_type })).minions,
      );
      const rows = (await listMinions(store.db, [kind])).filter(({ id }) => wanted.has(id));
      return new Dict(rows.map(({ id, [kind]: bytes }) => [id, bytes ? decodeDict(bytes) : new Dict()]));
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
