// The mine: results that minions keep on the master for one another.
import { brief } from '../../contract/brief.ts';
import { type Context, type MineEntry, quietly } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { failure, failureCodeOf, messageOf } from '../../system/failure.ts';
import { localMine } from './local.ts';

const mineOf = (context: Context) => context.host.mine ?? localMine(context);

/** `kwargs` may name another function, and who may read the result. */
async function collect(context: Context, name: string, args: readonly Value[], given: Dict): Promise<MineEntry> {
  const kwargs = new Dict(given);
  const [fun, tgt, tgtType] = ['mine_function', 'allow_tgt', 'allow_tgt_type'].map(
    (key) => [kwargs.get(key) ?? null, kwargs.delete(key)][0],
  );
  const value = await callFunction(quietly(context), str(fun ?? name), args, kwargs);
  return { name, value, audience: tgt === null ? undefined : [tgt!, str(tgtType ?? 'glob')] };
}

/** Settings, grains and pillar together; of two with one name, the earlier counts. */
function definitions({ opts, grains, pillar }: Context): Dict {
  return new Dict(
    [pillar, grains, opts].flatMap((source) => [...(p.dict.read(source.get('mine_functions') ?? null) ?? [])]),
  );
}

function split(definition: Value): [args: Value[], kwargs: Dict] {
  const items = asList(definition);
  return [
    items.filter((item) => !(item instanceof Dict)),
    new Dict(items.flatMap((item) => (item instanceof Dict ? [...item] : []))),
  ];
}

export const functions = [
  brief(
    "mine.get '*' network.ip_addrs",
    'What the targeted minions have sent under a name, by minion; for several names, by name first.',
    {
      tgt: p.value,
      fun: p.value,
      tgt_type: p.text.default('glob'),
      expr_form: p.text.optional().keywordOnly(),
      exclude_minion: p.bool.default(false),
    },
    async (context, { tgt, fun, tgt_type, expr_form, exclude_minion }) => {
      const names = Array.isArray(fun) ? fun.map(str) : typeof fun === 'string' ? fun.split(',') : [];
      const found = await mineOf(context).get(tgt, expr_form ?? tgt_type, names);
      for (const byMinion of exclude_minion ? found.values() : [])
        if (byMinion instanceof Dict) byMinion.delete(context.id);
      return Array.isArray(fun) || names.length > 1 ? found : (found.get(names[0] ?? '') ?? new Dict());
    },
  ),
  brief(
    'mine.send network.ip_addrs eth0',
    "Keeps a function's result in the mine. Named arguments may be mine_function, allow_tgt and allow_tgt_type.",
    { name: p.text, args: p.rest, kwargs: p.keywords },
    async (context, { name, args, kwargs }) => {
      await mineOf(context).change([], [await collect(context, name, args, kwargs)]);
      return true;
    },
  ),
  brief(
    'mine.update',
    'Runs the mine_functions, and keeps their results. With clear, nothing else stays.',
    { clear: p.bool.default(false), mine_functions: p.value.default(null) },
    async (context, { clear, mine_functions }) => {
      const given =
        mine_functions instanceof Dict ? mine_functions : new Dict(asList(mine_functions).map((name) => [name, []]));
      const [entries, problems]: [MineEntry[], string[]] = [[], []];
      for (const [name, definition] of given.size > 0 ? given : definitions(context)) {
        try {
          entries.push(await collect(context, str(name), ...split(definition)));
        } catch (error) {
          problems.push(`The mine function '${str(name)}' failed: ${messageOf(error)}`);
          context.log.error(problems.at(-1)!);
          context.job.fail(1, failure(failureCodeOf(error)));
        }
      }
      await mineOf(context).change(clear ? 'all' : [], entries);
      return problems.length > 0 ? problems : true;
    },
  ),
  brief('mine.delete network.ip_addrs', 'Takes one name out of the mine.', { fun: p.text }, (context, { fun }) =>
    mineOf(context)
      .change([fun], [])
      .then(() => true),
  ),
  brief('mine.flush', "Empties this minion's part of the mine.", {}, (context) =>
    mineOf(context)
      .change('all', [])
      .then(() => true),
  ),
  brief('mine.valid', 'The mine_functions whose functions exist.', {}, async (context) => {
    const valid = new Dict();
    for (const [name, definition] of definitions(context)) {
      const [args, kwargs] = split(definition);
      const fun = kwargs.get('mine_function') ?? name;
      kwargs.delete('mine_function');
      const all = [...args, ...Array.from(kwargs, (pair) => new Dict([pair]))];
      if (await context.registry.findFunction(str(fun)))
        valid.set(name, fun === name ? definition : new Dict([[fun, all]]));
    }
    return valid;
  }),
];

export const notes = ["Without a master, the mine is a file that holds this minion's own entries."];
