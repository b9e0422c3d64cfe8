// What Python can ask of Brine while it runs.
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import type { LoadedModule } from '../../contract/registry.ts';
import { joinArguments } from '../../lang/arguments.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { which } from '../../system/which.ts';
import { compileTarget } from '../../target/match.ts';
import { callBack, callState } from '../calls.ts';
import { watchEdits } from './edits.ts';
import { answerPure } from './pure-answers.ts';
import { inSurroundings } from './surroundings.ts';

/** On the declarations of Python functions: Python calls those itself. */
export interface FromPython {
  readonly pythonFile: string;
}

export async function answer(context: Context, what: string, args: Value[]): Promise<Value> {
  const [kind, name] = [str(args[0] ?? ''), typeof args[1] === 'string' ? args[1] : ''];
  switch (what) {
    case 'find':
      return find(context, kind, name);
    case 'names':
      return names(context, kind);
    case 'built-in':
      return [...(tableOf(await context.registry.extendedBy(undefined).module(name), kind)?.keys() ?? [])];
    case 'call':
      return call(context, kind, name, args.slice(2));
    case 'match':
      return matches(context, kind, args.slice(1));
    default:
      return answerPure(what, args);
  }
}

function tableOf(module: LoadedModule | undefined, kind: string) {
  return kind === 'states' ? module?.states : module?.functions;
}

async function moduleOf({ registry }: Context, kind: string, name: string): Promise<LoadedModule | undefined> {
  if (kind === 'utils' || kind === 'runners') return registry.extensions?.extend(kind, name);
  return registry.module(name, kind === 'states' ? 'states' : 'functions');
}

/** Gives `file` for a Python function, `reason` for one that is missing, and neither for one that Brine runs. */
async function find(context: Context, kind: string, name: string): Promise<Dict> {
  const module = await moduleOf(context, kind, name.split('.', 1)[0]!);
  const found = tableOf(module, kind)?.get(name);
  if (found && 'pythonFile' in found) return dict({ file: (found as FromPython).pythonFile });
  const program = found && 'needsProgram' in found ? found.needsProgram : undefined;
  const isThere = found ? !program || which(program, context.environment.PATH) : kind === 'runners';
  return isThere ? new Dict() : dict({ reason: module?.absence?.(name)?.message ?? name });
}

async function names(context: Context, kind: string): Promise<string[]> {
  if (kind !== 'utils' && kind !== 'runners') return context.registry.names(kind === 'states' ? 'states' : 'functions');
  const all: string[] = [];
  for (const name of (await context.registry.extensions?.moduleNames(kind)) ?? [])
    all.push(...((await moduleOf(context, kind, name))?.functions.keys() ?? []));
  return all;
}

/** Gives the result, and the arguments that were changed. */
async function call(given: Context, kind: string, name: string, details: Value[]): Promise<Value[]> {
  const [positional, named, isTest, isBuiltIn, surroundings = null] = details;
  const [args, kwargs] = [asList(positional), named instanceof Dict ? named : new Dict()];
  const registry = isBuiltIn ? given.registry.extendedBy(undefined) : given.registry;
  // A module may turn `__opts__['test']` on around a call.
  const opts = isTest === true && given.opts.get('test') !== true ? new Dict(given.opts).set('test', true) : given.opts;
  const edits = kind === 'modules' ? watchEdits(args, kwargs) : () => new Dict();
  const value = await inSurroundings(given.environment, surroundings, async (environment) => {
    const context = { ...given, registry, opts, environment };
    if (kind === 'states') return callState(context, name, { args, kwargs, isTest: isTest === true });
    if (kind === 'modules') return callBack(context, name, args, kwargs);
    if (kind === 'runners' && given.host.onMaster)
      return given.host.onMaster('runner', name, joinArguments(args, kwargs));
    throw new BrineError('unsupported', `'${name}' cannot be called from here`);
  });
  return [value, edits()];
}

function matches(context: Context, type: string, [tgt = null, id, grains, pillar]: Value[]): boolean {
  return compileTarget(tgt, type, { nodegroups: setting(context.opts, 'nodegroups') }).matches({
    id: str(id ?? context.id),
    grains: grains instanceof Dict ? grains : context.grains,
    pillar: pillar instanceof Dict ? pillar : context.pillar,
  });
}
