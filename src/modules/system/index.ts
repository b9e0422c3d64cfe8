// Rebooting and shutting down the host.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../../contract/context.ts';
import { defineFunction, defineState, failed, type Outcome, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { runProgram, which } from '../../system/programs.ts';

type Action = 'reboot' | 'poweroff' | 'halt';
const SHUTDOWN_FLAGS = { reboot: '-r', poweroff: '-P', halt: '-H' };

/** BusyBox has no `shutdown`. Returns what the program printed. */
async function bringDown({ environment }: Context, action: Action, when = 'now'): Promise<string> {
  if (!/^(now|\+?\d+|\d?\d:\d\d)$/.test(when))
    throw new BrineError('argument.invalid', `'${when}' is not a number of minutes, a time such as 23:30, or 'now'`);
  const shutdown = which('shutdown');
  if (!shutdown && when !== 'now') throw new BrineError('unsupported', "'at_time' needs the program shutdown");
  const argv = shutdown ? [shutdown, SHUTDOWN_FLAGS[action], when.replace(/^\d+$/, '+$&')] : [which(action) ?? action];
  const { status, stdout } = await runProgram(argv, { env: environment, mergeStderr: true });
  const output = stdout.toString().trim();
  // A negative status is a signal: the shutdown that it asked for has reached the program itself.
  if (status > 0) throw new BrineError('system.not_rebooted', `'${argv.join(' ')}' exited with ${status}: ${output}`);
  return output;
}

function power(name: string, action: Action, doc: string) {
  return defineFunction({
    name: `system.${name}`,
    doc,
    example: `system.${name} 5`,
    params: { at_time: p.text.default('now') },
    run: (context, { at_time }) => bringDown(context, action, at_time),
  });
}

export const functions = [
  power('reboot', 'reboot', 'Reboots the host, now or in some minutes.'),
  power('shutdown', 'poweroff', 'Shuts the host down, now or in some minutes.'),
  power('poweroff', 'poweroff', 'Shuts the host down and turns it off.'),
  power('halt', 'halt', 'Halts the host.'),
];

/** The reboot ends this process, so to return at all is to have failed. */
async function awaitReboot(askedAt: number, timeout: number): Promise<Outcome> {
  await sleep(Math.max(0, Math.min(timeout, 86_400) * 1000 - Math.max(0, Date.now() - askedAt)));
  return failed('system.not_rebooted', `The host was asked to reboot, and is still up after ${timeout} s`);
}

export const states = [
  defineState({
    name: 'system.rebooted',
    doc: 'Reboots the host once. The run carries on afterwards, under the same job id.',
    example: 'new kernel:\n  system.rebooted:\n    - onchanges:\n      - pkg: linux-image-amd64',
    params: { name: p.text, timeout: p.number.default(600) },
    unsafeToRepeat: true,
    plan: (context, { timeout }) => ({
      comment: 'The host would be rebooted',
      changes: dict({ rebooted: true }),
      async apply() {
        if (!context.state.canResume()) {
          const why = 'only a state run that the master sent, with room in the journal, goes on after a reboot';
          return failed('unsupported', `The host was not rebooted: ${why}`, new Dict());
        }
        await bringDown(context, 'reboot');
        return awaitReboot(Date.now(), timeout);
      },
    }),
    // The shutdown may have ended the job's process while the minion could still start another.
    afterInterruption: (_, { timeout }, { hasHostRebooted, startedAt }) =>
      hasHostRebooted ? succeeded('The host was rebooted', dict({ rebooted: true })) : awaitReboot(startedAt, timeout),
  }),
];

export const notes = [
  '`system.rebooted` reboots in every run that reaches it: give it `onchanges`, `onlyif` or `unless`.',
  '`system.rebooted` fails under `brine-call`, whose runs cannot resume.',
  'Reboots are tested by restarting a container with a real init, not on hardware.',
];
