// The `pillar` runner: what a minion would get, compiled now with the grains that the master holds for it.
import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { decodeDict, encodeValue } from '../../link/codec.ts';
import { storedGrains } from '../../store/minions.ts';
import { defineRunner, type RunnerContext } from './declare.ts';

async function subject({ store }: RunnerContext, id: string, extra = new Dict()) {
  const stored = await storedGrains(store.db, id);
  return { id, grains: encodeValue(new Dict([...(stored ? decodeDict(stored) : []), ['id', id], ...extra])) };
}

function present({ presentation }: RunnerContext, bytes: Uint8Array): Dict {
  const result = decodeDict(bytes);
  presentation.isFailure = result.has('_errors');
  return result;
}

const showPillar = defineRunner({
  name: 'pillar.show_pillar',
  doc: "Compile a minion's pillar. Further named arguments stand in for its grains.",
  example: 'pillar.show_pillar web1 pillarenv=prod os=Debian',
  params: {
    minion: p.text.default('*'),
    saltenv: p.text.optional().keywordOnly(),
    pillarenv: p.text.optional().keywordOnly(),
    grains: p.keywords,
  },
  run: async (context, { minion, grains, ...environments }) =>
    present(context, await context.pillar.compile({ ...(await subject(context, minion, grains)), ...environments })),
});

const showTop = defineRunner({
  name: 'pillar.show_top',
  doc: 'Show the pillar top files as they render for a minion.',
  example: 'pillar.show_top web1',
  params: { minion: p.text.default('*'), saltenv: p.text.optional() },
  run: async (context, { minion, saltenv }) =>
    present(context, await context.pillar.top({ ...(await subject(context, minion)), saltenv })),
});

const cache = defineRunner({
  name: 'pillar.clear_pillar_cache',
  aliases: ['pillar.show_pillar_cache'],
  doc: 'Returns False, as Salt does without pillar_cache: pillar is compiled afresh each time.',
  example: 'pillar.clear_pillar_cache',
  params: { minion: p.notNeeded, options: p.keywords },
  run: () => false,
});

export const pillarRunners = [showPillar, showTop, cache];
