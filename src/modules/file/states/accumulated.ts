// Text that states collect, during one run, for a file that a later state writes.
import { defineState, failed, type StateContext, succeeded } from '../../../contract/declare.ts';
import { p } from '../../../contract/params.ts';
import { asList, Dict, equals, type Value } from '../../../lang/values.ts';

interface Accumulator {
  readonly items: Value[];
  /** The states that it was declared for. */
  readonly consumers: Value[];
}

const MEMORY_KEY = {};

/** By file, then by name. They belong to one run, and a job may hold several. */
function accumulatorsOf(context: StateContext): Map<string, Map<string, Accumulator>> {
  const runs = (context.job.memory.get(MEMORY_KEY) ?? new WeakMap()) as WeakMap<
    object,
    Map<string, Map<string, Accumulator>>
  >;
  context.job.memory.set(MEMORY_KEY, runs);
  const { allLow } = context.state;
  if (!runs.has(allLow)) runs.set(allLow, new Map());
  return runs.get(allLow)!;
}

/** The `accumulator` variable of a template. */
export function accumulatedFor(context: StateContext, filename: string): Dict | undefined {
  const named = accumulatorsOf(context).get(filename);
  return named && new Dict(Array.from(named, ([name, { items }]) => [name, items]));
}

/** A file may have several blocks: each takes the accumulators that name its state, or else all of them. */
export function accumulatedForBlock(context: StateContext, filename: string): Value[] {
  const all = [...(accumulatorsOf(context).get(filename)?.values() ?? [])];
  const own = all.filter(({ consumers }) => consumers.includes(context.state.id));
  return (own.length > 0 ? own : all).flatMap(({ items }) => items);
}

export const accumulated = defineState({
  name: 'file.accumulated',
  doc: 'Collects text for the template or the block of a file that a later state manages.',
  example:
    'admins:\n  file.accumulated:\n    - filename: /etc/app.conf\n    - text: alice\n    - require_in:\n      - file: /etc/app.conf',
  replayOnResume: true,
  params: { name: p.text, filename: p.text, text: p.value },
  plan(context, { name, filename, text }) {
    if (text === null) return failed('argument.invalid', `The accumulator ${name} was given no text`);
    const requisites = ['require_in', 'watch_in'].flatMap((kind) => asList(context.state.low.get(kind)));
    const consumers = requisites.flatMap((each) =>
      each instanceof Dict ? asList(each.get('file') ?? each.get('id')) : [each],
    );
    if (consumers.length === 0)
      return failed('argument.invalid', `The accumulator ${name} needs a require_in or watch_in on a file state`);
    const files = accumulatorsOf(context);
    const named = files.get(filename) ?? new Map<string, Accumulator>();
    const accumulator = named.get(name) ?? { items: [], consumers: [] };
    files.set(filename, named.set(name, accumulator));
    accumulator.consumers.push(...consumers);
    for (const item of asList(text))
      if (!accumulator.items.some((held) => equals(held, item))) accumulator.items.push(item);
    return succeeded(`Accumulated ${name} for ${filename}`);
  },
});
