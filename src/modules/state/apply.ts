// The functions that run states from the file roots.
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict, dict, isTruthy, type Value } from '../../lang/values.ts';
import { gatherSls } from '../../state/compile/gather.ts';
import type { High } from '../../state/compile/high.ts';
import { isExclusion } from '../../state/compile/parse.ts';
import { compileLow, planRun } from '../../state/compile/plan.ts';
import { selectStateSls } from '../../state/compile/top.ts';
import { BrineError, failure, failureToDict } from '../../system/failure.ts';
import { queue, RETCODES, running, type Session, splitNames, test, treeParams } from './session.ts';

const exclude = p.value.default(null);
const options = { test, exclude, queue, ...treeParams, whitelist: p.value.default(null).keywordOnly() };
type Options = Args<typeof options>;

export const IN_BASE = { defaultSaltenv: 'base', readsTree: true };

export function gatherNamed(context: Context, mods: Value): Promise<High> {
  return gatherSls(
    context,
    splitNames(mods).map((name) => ({ name, saltenv: context.saltenv })),
  );
}

function refuseIfDisabled({ grains }: Context, names: readonly string[]): void {
  for (const disabled of asList(grains.get('state_runs_disabled')).map(str)) {
    const name = names.find(
      (each) => each === disabled || (disabled.endsWith('.*') && each.startsWith(disabled.slice(0, -1))),
    );
    if (name !== undefined)
      throw new BrineError(
        'state.disabled',
        `'${name}' is disabled on this minion; 'state.enable ${disabled}' enables it`,
      );
  }
}

function runHigh({ context, run }: Session, high: High, excluded: Value): Promise<Dict> {
  const exclusions = Array.isArray(excluded) || excluded instanceof Dict ? asList(excluded) : splitNames(excluded);
  if (!exclusions.every(isExclusion))
    throw new BrineError('argument.invalid', "'exclude' must be names of SLS, or a list of {sls: NAME} and {id: ID}");
  high.exclusions.push(...exclusions);
  return run(planRun(compileLow(high, context.opts), context.opts));
}

function applyNamed(context: Context, mods: Value, args: Options): Promise<Value> {
  return running(context, args, IN_BASE, async (session) => {
    refuseIfDisabled(context, splitNames(mods));
    return runHigh(session, await gatherNamed(session.context, mods), args.exclude);
  });
}

function applyTop(context: Context, args: Options, topFile?: string): Promise<Value> {
  return running(context, args, { readsTree: true }, async (session) => {
    if (topFile === undefined) refuseIfDisabled(context, ['highstate']);
    else session.context.opts.set('state_top', topFile);
    const allowed = splitNames(args.whitelist);
    let byEnvironment = await selectStateSls(session.context);
    const syncs = setting(context.opts, 'autoload_dynamic_modules') && byEnvironment.size > 0;
    // The top file may match on grains that the sync has brought.
    if (syncs && (await session.sync([...byEnvironment.keys()]))) byEnvironment = await selectStateSls(session.context);
    const selected = [...byEnvironment.values()].flat();
    const high = await gatherSls(
      session.context,
      selected.filter(({ name }) => allowed.length === 0 || allowed.includes(name)),
    );
    if (high.blocks.size > 0 || high.extensions.length > 0) return runHigh(session, high, args.exclude);
    const cause = failure('state.none');
    context.job.fail(RETCODES.state, cause);
    const comment =
      selected.length > 0
        ? 'The SLS that the top file gives this minion hold no states'
        : 'No entry of a top file matches this minion';
    const result = dict({
      result: false,
      comment,
      name: 'No States',
      changes: new Dict(),
      failure: failureToDict(cause),
      __run_num__: 0,
    });
    return dict({ 'no_|-states_|-states_|-None': result });
  });
}

function applyEither(context: Context, mods: Value, args: Options): Promise<Value> {
  return isTruthy(mods) ? applyNamed(context, mods, args) : applyTop(context, args);
}

const keywordOptions = {
  ...options,
  test: test.keywordOnly(),
  exclude: exclude.keywordOnly(),
  queue: queue.keywordOnly(),
};

export const applyFunctions: FunctionDeclaration[] = [
  defineFunction({
    name: 'state.apply',
    doc: 'Applies the named SLS, or with no names those that the top file gives this minion.',
    example: `state.apply web,db test=True pillar='{"port": 81}'`,
    outputter: 'highstate',
    resumable: true,
    params: { mods: p.value.default(null), ...keywordOptions },
    run: (context, args) => applyEither(context, args.mods, args),
  }),
  defineFunction({
    name: 'state.test',
    doc: 'Shows what state.apply would change.',
    example: 'state.test web',
    outputter: 'highstate',
    resumable: true,
    params: { mods: p.value.default(null), ...keywordOptions },
    run: (context, args) => applyEither(context, args.mods, { ...args, test: true }),
  }),
  defineFunction({
    name: 'state.highstate',
    doc: 'Applies the SLS that the top file gives this minion.',
    example: 'state.highstate test=True',
    outputter: 'highstate',
    resumable: true,
    params: { ...keywordOptions, test, queue },
    run: (context, args) => applyTop(context, args),
  }),
  defineFunction({
    name: 'state.sls',
    doc: 'Applies the named SLS.',
    example: 'state.sls web,db saltenv=prod',
    outputter: 'highstate',
    resumable: true,
    params: { mods: p.value, ...options },
    run: (context, args) => applyNamed(context, args.mods, args),
  }),
  defineFunction({
    name: 'state.top',
    doc: 'Applies the SLS that another top file gives this minion.',
    example: 'state.top reverse_top.sls',
    outputter: 'highstate',
    resumable: true,
    params: { topfn: p.text, ...keywordOptions, test, queue },
    run: (context, args) => applyTop(context, args, args.topfn),
  }),
  defineFunction({
    name: 'state.sls_id',
    doc: 'Applies one ID of the named SLS, after its requisites.',
    example: 'state.sls_id nginx web',
    outputter: 'highstate',
    resumable: true,
    params: { id_: p.text, mods: p.value, test, queue, ...treeParams },
    run: (given, args) =>
      running(given, args, IN_BASE, async ({ context, run }) => {
        const high = await gatherNamed(context, args.mods);
        const plan = planRun(compileLow(high, context.opts), context.opts, args.id_);
        if (plan.steps.length > 0) return run(plan);
        const where = `'${splitNames(args.mods).join(',')}' of the environment '${context.saltenv}'`;
        throw new BrineError(
          'argument.invalid',
          `There is no ID '${args.id_}' in ${where}.${didYouMean(args.id_, high.blocks.keys())}`,
        );
      }),
  }),
];
