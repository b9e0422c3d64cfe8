// The `mine` runner, and the part of the `cache` runner that is about the mine.
import { joinArguments } from '../../lang/arguments.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { decodeValue, encodeValue } from '../../link/codec.ts';
import { changeMine, type MineChange, mineEntries } from '../../store/mine.ts';
import { readMine } from '../mine.ts';
import { resolveTarget } from '../targeting.ts';
import { defineRunner, type RunnerContext } from './declare.ts';

const tgt_type = p.text.default('glob');

async function targeted({ store, config }: RunnerContext, args: { tgt: Value; tgt_type: string }): Promise<string[]> {
  return (await resolveTarget(store.db, config.opts, { tgt: args.tgt, tgtType: args.tgt_type })).minions;
}

async function clear(context: RunnerContext, args: { tgt: Value; tgt_type: string }, remove: MineChange['remove']) {
  if (args.tgt === null) return false;
  const minions = await targeted(context, args);
  await Promise.all(minions.map((id) => context.store.write((each) => changeMine(each, id, { remove, set: [] }))));
  return true;
}

export const mineRunners = [
  defineRunner({
    name: 'mine.get',
    doc: 'Show what the targeted minions have in the mine under a name. With as_minion, only what that minion may see.',
    example: "mine.get '*' network.ip_addrs",
    params: { tgt: p.value, fun: p.value, tgt_type, as_minion: p.text.optional().keywordOnly() },
    async run(context, { tgt, fun, tgt_type: tgtType, as_minion }) {
      const names = Array.isArray(fun) ? fun.map(str) : str(fun).split(',');
      const found = await readMine(context, { tgt, tgtType }, names, as_minion);
      return Array.isArray(fun) || names.length > 1 ? found : (found.get(names[0]!) ?? new Dict());
    },
  }),
  defineRunner({
    name: 'mine.update',
    doc: 'Have the targeted minions run their mine_functions now.',
    example: "mine.update '*'",
    params: { tgt: p.value, tgt_type, clear: p.bool.default(false), mine_functions: p.value.default(null) },
    async run({ control, user, key }, { tgt, tgt_type: type, ...kwarg }) {
      const arg = encodeValue(joinArguments([tgt, 'mine.update'], dict({ tgt_type: type, kwarg: dict(kwarg) })));
      return decodeValue((await control('runner.call', { fun: 'salt.execute', arg, user, key })).value);
    },
  }),
  defineRunner({
    name: 'cache.mine',
    doc: 'Show all that the targeted minions have in the mine.',
    example: "cache.mine 'web*'",
    params: { tgt: p.value.default('*'), tgt_type },
    async run(context, args) {
      const minions = await targeted(context, args);
      const mines = new Map(minions.map((id) => [id, new Dict()]));
      for (const { minion, name, value } of await mineEntries(context.store.db, minions))
        mines.get(minion)?.set(name, decodeValue(value));
      return new Dict(mines);
    },
  }),
  defineRunner({
    name: 'cache.clear_mine',
    doc: "Empty the targeted minions' parts of the mine.",
    example: 'cache.clear_mine web1',
    params: { tgt: p.value.default(null), tgt_type },
    run: (context, args) => clear(context, args, 'all'),
  }),
  defineRunner({
    name: 'cache.clear_mine_func',
    doc: 'Take one name out of them.',
    example: 'cache.clear_mine_func web1 clear_mine_func_flag=network.ip_addrs',
    params: { tgt: p.value.default(null), tgt_type, clear_mine_func_flag: p.text },
    run: (context, args) => clear(context, args, [args.clear_mine_func_flag]),
  }),
];
