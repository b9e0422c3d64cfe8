// The functions that compile states and run none. They take no lock.
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { listSls } from '../../render/sls.ts';
import { gatherSls } from '../../state/compile/gather.ts';
import { type High, highToData } from '../../state/compile/high.ts';
import { textOf, toLowStates } from '../../state/compile/low.ts';
import { checkHigh, compileLow } from '../../state/compile/plan.ts';
import { orderedEnvironments, selectStateSls } from '../../state/compile/top.ts';
import { gatherNamed, IN_BASE } from './apply.ts';
import { compiling, queue, splitNames, test, treeParams } from './session.ts';

const namedParams = { mods: p.value, test, queue, ...treeParams };

function showsTop(name: string, doc: string, show: (context: Context) => Promise<Value>): FunctionDeclaration {
  return defineFunction({
    name: `state.${name}`,
    doc,
    example: `state.${name}`,
    params: { queue, test: test.keywordOnly(), ...treeParams },
    run: (given, args) => compiling(given, args, {}, ({ context }) => show(context)),
  });
}

function showsNamed(name: string, doc: string, show: (high: High) => Value): FunctionDeclaration {
  return defineFunction({
    name: `state.${name}`,
    doc,
    example: `state.${name} web,db`,
    params: namedParams,
    run: (given, args) =>
      compiling(given, args, IN_BASE, async ({ context }) => show(checkHigh(await gatherNamed(context, args.mods)))),
  });
}

async function gatherTop(context: Context): Promise<High> {
  return gatherSls(context, [...(await selectStateSls(context)).values()].flat());
}

async function stateUsage(context: Context): Promise<Dict> {
  const selected = await selectStateSls(context);
  const usage = new Dict();
  for (const saltenv of await orderedEnvironments(context)) {
    const all = await listSls(context.files, saltenv);
    const named = new Set(selected.get(saltenv)?.map(({ name }) => name));
    const [used, unused] = [all.filter((name) => named.has(name)), all.filter((name) => !named.has(name))];
    usage.set(
      saltenv,
      dict({ used, unused, count_all: all.length, count_used: used.length, count_unused: unused.length }),
    );
  }
  return usage;
}

export const showFunctions: FunctionDeclaration[] = [
  showsNamed('show_sls', 'The declarations of the named SLS and their includes.', highToData),
  showsNamed(
    'show_low_sls',
    'The states of the named SLS in order, as written: without extend, exclude or _in.',
    (high) => toLowStates(high).map(({ low }) => low),
  ),
  showsTop('show_top', 'The SLS that the top file gives this minion, by environment.', async (context) => {
    return new Dict(
      Array.from(await selectStateSls(context), ([saltenv, references]) => [
        saltenv,
        references.map(({ name }) => name),
      ]),
    );
  }),
  showsTop('show_highstate', 'The declarations of the highstate.', async (context) =>
    highToData(await gatherTop(context)),
  ),
  showsTop('show_lowstate', 'The states of the highstate in order, as they would run.', async (context) => {
    return compileLow(await gatherTop(context), context.opts).map(({ low }) => low);
  }),
  showsTop('show_states', 'The SLS that have states in the highstate.', async (context) => {
    return [...new Set(compileLow(await gatherTop(context), context.opts).map((state) => textOf(state, '__sls__')))];
  }),
  showsTop(
    'show_state_usage',
    'Which SLS of each environment the top file gives this minion, and which not.',
    stateUsage,
  ),
  defineFunction({
    name: 'state.sls_exists',
    doc: 'Whether the named SLS exist and compile.',
    example: 'state.sls_exists web',
    params: namedParams,
    async run(given, args) {
      const answer = await compiling(given, args, IN_BASE, async ({ context }) =>
        Boolean(checkHigh(await gatherNamed(context, args.mods))),
      );
      return answer === true;
    },
  }),
  defineFunction({
    name: 'state.id_exists',
    doc: 'Whether the named SLS declare all of these IDs.',
    example: 'state.id_exists nginx web',
    params: { ids: p.value, ...namedParams },
    run: (given, args) =>
      compiling(given, args, IN_BASE, async ({ context }) => {
        const { blocks } = await gatherNamed(context, args.mods);
        return splitNames(args.ids).every((id) => blocks.has(id));
      }),
  }),
];
