// The states of `cmd`.
import type { Interruption } from '../../contract/checkpoints.ts';
import {
  defineState,
  failed,
  type Outcome,
  type Plan,
  type StateContext,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, isTruthy } from '../../lang/values.ts';
import { onlyRestartsOwnService } from '../../system/own-service.ts';
import { redact } from '../cp/sources.ts';
import { runInChroot } from './chroot.ts';
import { command, runOptions } from './options.ts';
import { type CommandResult, resultToDict, runCommand } from './run.ts';
import { runScript } from './script.ts';
import { readStatefulOutput } from './stateful.ts';

const commonParams = {
  name: p.text,
  ...runOptions,
  stateful: p.value.default(false),
  ignore_timeout: p.bool.default(false),
};
const runParams = { ...commonParams, root: p.text.optional(), binds: p.textList.default([]) };
const scriptParams = {
  ...commonParams,
  source: p.text.optional(),
  args: command.optional(),
  defaults: p.dict.optional(),
  context: p.dict.optional(),
  kwargs: p.keywords,
};

function outcomeOf(name: string, result: CommandResult, args: Args<typeof commonParams>): Outcome {
  const changes = resultToDict(result.timedOut && args.ignore_timeout ? { ...result, retcode: 0 } : result);
  let outcome = succeeded(`Command "${name}" run`, changes);
  if (result.timedOut && !args.ignore_timeout) {
    return failed('cmd.timeout', `Command "${name}" was ended after ${args.timeout} seconds`, changes);
  }
  if (result.retcode && !result.timedOut)
    outcome = failed('cmd.exit_status', `Command "${name}" exited with status ${result.retcode}`, changes);
  return isTruthy(args.stateful) ? readStatefulOutput(outcome, result) : outcome;
}

/** With `stateful: [test_name: COMMAND]`, a dry run asks that command what the real one would change. */
async function planExecution(
  context: StateContext,
  { name, stateful }: Args<typeof commonParams>,
  execute: (name: string) => Promise<Outcome>,
): Promise<Outcome | Plan> {
  const plan = {
    comment: `Command "${name}" would have been executed`,
    changes: new Dict(),
    apply: () => execute(name),
  };
  const [first] = asList(stateful);
  const probe = context.state.isTest && first instanceof Dict ? first.get('test_name') : undefined;
  if (!probe) return plan;
  const probed = await execute(str(probe));
  return probed.result && probed.changes.size > 0
    ? { ...plan, comment: probed.comment, changes: probed.changes }
    : probed;
}

function planRun(context: StateContext, args: Args<typeof runParams>): Promise<Outcome | Plan> {
  const options = { ...args, python_shell: args.python_shell ?? true };
  const { root, binds } = args;
  return planExecution(context, args, async (name) => {
    const result = await (root
      ? runInChroot(context, { root, binds }, name, options)
      : runCommand(context, name, options));
    return outcomeOf(name, result, args);
  });
}

function planScript(context: StateContext, args: Args<typeof scriptParams>): Promise<Outcome | Plan> {
  return planExecution(context, args, async (name) => {
    const [first = '', rest] = name.split(/ (.*)/s);
    const script = {
      source: args.source ?? first,
      args: args.args || rest,
      variables: [args.kwargs, args.defaults, args.context],
    };
    const result = await runScript(context, script, { ...args, python_shell: args.python_shell ?? true });
    if (result) return outcomeOf(name, result, args);
    const changes = resultToDict({ pid: 0, retcode: 1, stdout: '', stderr: '' }).set('cache_error', true);
    return failed(
      'source.not_found',
      `The script ${redact(script.source)} was not found in saltenv '${context.saltenv}'`,
      changes,
    );
  });
}

function afterOwnRestart(_: StateContext, { name }: Args<typeof runParams>, how: Interruption): Outcome | undefined {
  if (!how.hasMinionRestarted || !onlyRestartsOwnService(name)) return undefined;
  return succeeded(
    `Command "${name}" restarted the minion`,
    resultToDict({ pid: 0, retcode: 0, stdout: '', stderr: '' }),
  );
}

const waiting = () => succeeded('');
const scriptState = {
  params: scriptParams,
  unsafeToRepeat: true,
  usesKeywords: ({ template }: Args<typeof scriptParams>) => Boolean(template),
  react: planScript,
};

export const states: StateDeclaration[] = [
  defineState({
    name: 'cmd.run',
    doc: 'Runs a command through a shell, on every run unless a guard or a requisite says otherwise.',
    example: 'make install:\n  cmd.run:\n    - cwd: /usr/src/app\n    - creates: /usr/local/bin/app',
    params: runParams,
    unsafeToRepeat: true,
    plan: planRun,
    react: planRun,
    afterInterruption: afterOwnRestart,
  }),
  defineState({
    name: 'cmd.wait',
    aliases: ['cmd.watch'],
    doc: 'Runs a command only when a state that it watches has changed.',
    example: 'newaliases:\n  cmd.wait:\n    - watch:\n      - file: /etc/aliases',
    params: runParams,
    unsafeToRepeat: true,
    plan: waiting,
    react: planRun,
    afterInterruption: afterOwnRestart,
  }),
  defineState({
    name: 'cmd.script',
    doc: 'Fetches a script and runs it.',
    example: 'salt://app/setup.sh:\n  cmd.script:\n    - args: --quiet',
    ...scriptState,
    plan: planScript,
  }),
  defineState({
    name: 'cmd.wait_script',
    doc: 'Fetches a script and runs it only when a state that it watches has changed.',
    example: 'salt://app/reload.sh:\n  cmd.wait_script:\n    - watch:\n      - file: /etc/app.conf',
    ...scriptState,
    plan: waiting,
  }),
];
