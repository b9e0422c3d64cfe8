// Runs a job's function, and turns whatever happens into a result.
import type { Context, Job } from '../contract/context.ts';
import { callFunction, type Registry } from '../contract/registry.ts';
import { mayBeExtension, type Place } from '../extensions/folders.ts';
import { withExtensions } from '../extensions/index.ts';
import { splitArguments } from '../lang/arguments.ts';
import { asList, Dict, isTruthy, PyError, type Value } from '../lang/values.ts';
import { type Failure, failure, failureCodeOf, messageOf } from '../system/failure.ts';

/** With several functions, `arg` holds one list of arguments for each. */
export interface Call {
  readonly fun: string | string[];
  readonly arg: Value[];
}

export interface Execution {
  readonly value: Value;
  readonly retcode: number;
  readonly failure?: Failure | undefined;
  readonly outputter?: string | undefined;
  /** The function did not return: `value` is the error's message. */
  readonly threw?: boolean;
}

const NOT_FOUND_RETCODE = 254;

export function newJob(jid: string, fun: Call['fun'], reporter?: Pick<Job, 'progress' | 'output'>): Job {
  const { progress = () => {}, output } = reporter ?? {};
  return { jid, fun: [fun].flat().join(','), fail() {}, progress, output, memory: new Map() };
}

/** With a place, a function that one of its extensions may define does not count. */
export async function isReadOnly(registry: Registry, fun: Call['fun'], place?: Place): Promise<boolean> {
  for (const name of [fun].flat()) {
    // An unknown function can only fail, which changes nothing either.
    const declaration = await registry.findFunction(name);
    if (declaration && !declaration.readOnly) return false;
    if (place && mayBeExtension(place, 'modules', name, declaration !== undefined)) return false;
  }
  return true;
}

export async function isResumable(registry: Registry, fun: Call['fun'], place?: Place): Promise<boolean> {
  if (typeof fun !== 'string' || !(await registry.findFunction(fun))?.resumable) return false;
  return !place || !mayBeExtension(place, 'modules', fun, true);
}

export function execute(given: Context, call: Call): Promise<Execution> {
  return withExtensions(given, (context) => executeEach(context, call));
}

async function executeEach(context: Context, { fun, arg }: Call): Promise<Execution> {
  if (typeof fun === 'string') return executeOne(context, fun, arg);
  const value = new Dict();
  let firstFailed: Execution | undefined;
  for (const [index, name] of fun.entries()) {
    const execution = await executeOne(context, name, asList(arg[index]));
    value.set(name, execution.value);
    if (execution.failure) firstFailed ??= execution;
  }
  return { value, retcode: firstFailed?.retcode ?? 0, failure: firstFailed?.failure };
}

async function executeOne(context: Context, fun: string, arg: readonly Value[]): Promise<Execution> {
  let verdict: Pick<Execution, 'retcode' | 'failure'> = { retcode: 0 };
  const job: Job = {
    ...context.job,
    fun,
    fail: (retcode, cause) => (verdict = { retcode: retcode || 1, failure: cause }),
  };
  try {
    const { args, kwargs } = splitArguments(arg);
    // Asked first, since the call may reload the modules.
    const outputter = (await context.registry.findFunction(fun))?.outputter;
    const value = await callFunction({ ...context, job }, fun, args, kwargs);
    if (!verdict.failure && reportsFailure(value)) verdict = { retcode: 1, failure: failure('function.failed') };
    return { value, ...verdict, outputter };
  } catch (error) {
    const code = failureCodeOf(error);
    if (code === 'internal') context.log.debug(error instanceof Error ? (error.stack ?? '') : String(error));
    const message = error instanceof PyError ? `${error.kind}: ${error.message}` : messageOf(error);
    const isUnknown = code === 'function.not_found';
    const value = isUnknown ? message : `ERROR: ${message}`;
    return { value, retcode: isUnknown ? NOT_FOUND_RETCODE : 1, failure: failure(code), threw: true };
  }
}

/** Salt's convention: a dict whose `result` or `success` is false is a failure. */
function reportsFailure(value: Value): boolean {
  return value instanceof Dict && ['result', 'success'].some((key) => value.has(key) && !isTruthy(value.get(key)));
}
