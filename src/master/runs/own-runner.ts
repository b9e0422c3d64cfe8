// Calls a runner from the tree's `_runners` as the function of a job.
import { bindArguments } from '../../contract/bind.ts';
import { brief } from '../../contract/brief.ts';
import type { Module } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { BrineError } from '../../system/failure.ts';

/** `fun` is the job's: `runner.shop.report`. */
export function ownRunnerModule(fun: string): Module {
  const name = fun.slice('runner.'.length);
  const call = brief(fun, '', { args: p.rest, kwargs: p.keywords }, async (context, { args, kwargs }) => {
    const module = await context.registry.extensions?.extend('runners', name.split('.', 1)[0]!);
    const runner = module?.functions.get(name);
    if (runner) return runner.run(context, bindArguments(runner, args, kwargs));
    const hint = didYouMean(name, module?.functions.keys() ?? []);
    throw module?.absence?.(name) ?? new BrineError('function.not_found', `'${name}' is not available.${hint}`);
  });
  return { functions: [call] };
}
