// The commands and functions that decide about a state: `onlyif`, `unless`, `creates` and `check_cmd`.
import { existsSync } from 'node:fs';
import { type Context, quietly } from '../../contract/context.ts';
import { callFunction } from '../../contract/registry.ts';
import { str } from '../../lang/repr.ts';
import { traverse } from '../../lang/traverse.ts';
import { asList, Dict, dict, isTruthy } from '../../lang/values.ts';
import { BrineError, failure, failureCodeOf, messageOf } from '../../system/failure.ts';
import { at } from '../compile/high.ts';
import type { LowState } from '../compile/low.ts';
import { COMMAND_OPTIONS } from '../keywords.ts';
import type { StateResult } from './result.ts';
import { fillSlots } from './slots.ts';

/** Why the state is not needed, or undefined if it is to run. */
export async function reasonToSkip(context: Context, state: LowState, warnings: string[]): Promise<string | undefined> {
  const reasons: string[] = [];
  if ((await allHold(context, state, 'onlyif', warnings)) === false) reasons.push('onlyif condition is false');
  if (await allHold(context, state, 'unless', warnings)) reasons.push('unless condition is true');
  const paths = asList(state.low.get('creates')).map(str);
  if (Array.isArray(state.low.get('creates')) && paths.length === 0) reasons.push('creates lists no path to make');
  else if (paths.length > 0 && paths.every((path) => existsSync(path)))
    reasons.push(`${paths.join(', ')} ${paths.length > 1 ? 'exist' : 'exists'}`);
  return reasons.length > 0 ? reasons.join('\n') : undefined;
}

/** Stops at the first entry that does not hold. Undefined if there are none. */
async function allHold(
  context: Context,
  state: LowState,
  name: 'onlyif' | 'unless',
  warnings: string[],
): Promise<boolean | undefined> {
  const entries = asList(state.low.get(name)).filter((entry) => entry !== null);
  const place = (text: string) => at(state.locations.get(name), text);
  const warn = (text: string) => void warnings.push(place(text));
  for (const entry of entries) {
    let holds: boolean;
    if (typeof entry === 'boolean') {
      holds = entry;
    } else if (typeof entry === 'string' && entry !== '') {
      try {
        holds = await succeeds(context, entry, commandOptions(state));
      } catch (error) {
        if (failureCodeOf(error) !== 'cmd.not_started') throw error;
        // Often its folder or user is made by an earlier state, which `test=True` has not run.
        warn(`the '${name}' command could not start, so the state is skipped: ${messageOf(error)}`);
        holds = name === 'unless';
      }
    } else if (entry instanceof Dict && entry.has('fun')) {
      holds = await functionHolds(context, entry, warn);
    } else {
      throw new BrineError(
        'argument.invalid',
        place(`each item of '${name}' must be a command, or a mapping with 'fun'`),
      );
    }
    if (!holds) return false;
  }
  return entries.length > 0 || undefined;
}

function commandOptions({ low }: LowState): Dict {
  const excluded = asList(low.get('cmd_opts_exclude'));
  const options = new Dict(
    COMMAND_OPTIONS.filter((name) => low.has(name) && !excluded.includes(name)).map((name) => [name, low.get(name)!]),
  );
  // For a user's state this is the login shell, which may be one that runs nothing.
  if (/\/(nologin|false)$/.test(str(options.get('shell') ?? ''))) options.delete('shell');
  return options;
}

async function succeeds(context: Context, command: string, options = new Dict()): Promise<boolean> {
  const kwargs = new Dict([...options, ...dict({ python_shell: true, ignore_retcode: true })]);
  const unheard = { ...context, job: { ...context.job, output: undefined } };
  return (await callFunction(quietly(unheard), 'cmd.retcode', [command], kwargs)) === 0;
}

async function functionHolds(context: Context, entry: Dict, warn: (text: string) => void): Promise<boolean> {
  const kwargs = new Dict();
  for (const [key, value] of entry)
    if (key !== 'fun' && key !== 'args' && key !== 'get_return') kwargs.set(key, await fillSlots(context, value, warn));
  const args = asList(await fillSlots(context, entry.get('args') ?? [], warn));
  let hasFailed = false;
  const returned = await callFunction(
    quietly(context, () => (hasFailed = true)),
    str(entry.get('fun')!),
    args,
    kwargs,
  );
  const path = entry.get('get_return');
  return !hasFailed && isTruthy(isTruthy(path) ? traverse(returned, path!) : returned);
}

/** `check_cmd` has the last word on the result, either way. */
export async function applyCheckCommands(
  context: Context,
  { low }: LowState,
  result: StateResult,
): Promise<StateResult> {
  const commands = asList(low.get('check_cmd'));
  if (commands.length === 0) return result;
  const noting = (text: string) => [result.comment, text].filter(Boolean).join('\n');
  for (const command of commands) {
    if (typeof command === 'boolean' ? command : await succeeds(context, str(command))) continue;
    return {
      ...result,
      result: false,
      comment: noting('check_cmd failed, so the state has too'),
      failure: failure('state.check_failed'),
    };
  }
  return { ...result, result: true, comment: noting('check_cmd succeeded, so the state has too'), failure: undefined };
}
