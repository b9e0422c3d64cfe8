// The states of `service`.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  defineState,
  failed,
  failedBy,
  type Outcome,
  type Plan,
  type StateContext,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { optionalSwitch, textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { isOwnService } from '../../system/own-service.ts';
import { timerMs } from '../../system/timers.ts';
import { liftMasks, masksToLift, requireSystemd, serviceManager, systemdParams } from './choose.ts';
import type { Action, ServiceManager } from './manager.ts';
import { isSystemdOffline } from './systemd.ts';

const off = p.bool.default(false);
const runParams = {
  name: p.text,
  enable: optionalSwitch,
  sig: textOrNothing,
  init_delay: p.number.default(0),
  reload: off,
  force: off,
  full_restart: p.notNeeded,
  timeout: p.notNeeded,
  ...systemdParams,
};
type RunArgs = Args<typeof runParams>;

const DONE: Record<Action, string> = {
  start: 'started',
  stop: 'stopped',
  restart: 'restarted',
  reload: 'reloaded',
  'force-reload': 'reloaded or restarted',
};

const bootWord = (isEnabled: boolean) => (isEnabled ? 'enabled' : 'disabled');

function pending(comment: string, apply: Plan['apply']): Plan {
  return { comment, changes: new Dict(), apply };
}

/** In a dry run, the package or unit file that brings the service may be still to come. */
function missing({ state }: StateContext, name: string, isWanted: boolean): Outcome | Plan {
  const comment = `There is no service ${name}`;
  const outcome = isWanted ? failed('service.not_found', comment) : succeeded(comment);
  return state.isTest ? pending(`${comment} yet; an earlier state may install it`, () => outcome) : outcome;
}

function offline(name: string): Outcome {
  const warning = `systemd is installed and not running, so ${name} was left as it is`;
  return { ...succeeded('Nothing can be started or stopped here'), warnings: [warning] };
}

/** False for a unit that has no such switch, such as a static one. */
async function switchAtBoot(manager: ServiceManager, name: string, isEnabled: boolean): Promise<boolean> {
  await manager.setEnabled(name, isEnabled);
  return (await manager.isEnabled(name)) === isEnabled;
}

/** A start that the init system accepts can still end at once. */
async function confirm(manager: ServiceManager, args: RunArgs, shouldRun: boolean, startedAt: number): Promise<void> {
  const { name } = args;
  await sleep(timerMs(args.init_delay * 1000));
  const isAwaited = !args.no_block || args.init_delay > 0 || manager.kind === 'scripts';
  if (!isAwaited || (await manager.status(name, args.sig)).isRunning === shouldRun) return;
  const log = await manager.logSince(name, startedAt);
  throw shouldRun
    ? new BrineError('service.start_failed', `${name} was started, and is not running${log}`)
    : new BrineError('service.failed', `${name} was stopped, and is still running${log}`);
}

async function planRunState(context: StateContext, args: RunArgs, shouldRun: boolean): Promise<Outcome | Plan> {
  const { name, enable } = args;
  if (context.state.low.has('enabled'))
    return failed('argument.invalid', "There is no argument 'enabled'. Did you mean 'enable'?");
  if (isSystemdOffline()) return offline(name);
  const manager = serviceManager(context, name);
  const { exists, isRunning, isStarting, isStale } = await manager.status(name, args.sig);
  if (!exists) return missing(context, name, shouldRun);

  const unmasks = shouldRun && masksToLift(manager, name, args).length > 0;
  const toggles = shouldRun ? !isRunning : isRunning || isStarting;
  const switches = async () => enable !== undefined && (await manager.isEnabled(name)) !== enable;
  const steps = [
    ...(unmasks ? ['unmasked'] : []),
    ...(toggles ? [shouldRun ? 'started' : 'stopped'] : []),
    ...((await switches()) ? [bootWord(enable!)] : []),
  ];
  const unchanged = succeeded(`The service ${name} is already ${shouldRun ? 'running' : 'stopped'}`);
  // Reading unit files again does not count as a change, so a dry run has nothing to say of it.
  if (steps.length === 0 && (!isStale || context.state.isTest)) return unchanged;

  return pending(`The service ${name} would be ${steps.join(' and ')}`, async () => {
    const changes = new Dict();
    let problem: unknown;
    if (isStale) await requireSystemd(context).reloadUnits();
    if (unmasks) {
      await liftMasks(context, name, args);
      changes.set(name, true);
    }
    let wasAccepted = false;
    try {
      if (toggles) {
        const startedAt = Date.now();
        await manager.control(name, shouldRun ? 'start' : 'stop', { noBlock: args.no_block });
        wasAccepted = true;
        await confirm(manager, args, shouldRun, startedAt);
        changes.set(name, shouldRun);
      }
    } catch (error) {
      // Salt goes on to the boot setting unless systemd itself refused.
      if (manager.kind === 'systemd' && !wasAccepted) return failedBy(error, changes);
      problem = error;
    }
    try {
      if ((await switches()) && (await switchAtBoot(manager, name, enable!))) changes.set(name, true);
    } catch (error) {
      problem ??= error;
    }
    if (problem) return failedBy(problem, changes);
    return changes.size > 0 ? succeeded(`The service ${name} was ${steps.join(' and ')}`, changes) : unchanged;
  });
}

async function planReaction(context: StateContext, args: RunArgs, shouldRun: boolean): Promise<Outcome | Plan> {
  const { name } = args;
  if (isSystemdOffline()) return offline(name);
  const manager = serviceManager(context, name);
  const { isRunning, isStarting } = await manager.status(name, args.sig);
  if (!shouldRun && !isRunning && !isStarting) return succeeded(`The service ${name} is already stopped`);
  const refresh = !args.reload ? 'restart' : args.force ? 'force-reload' : 'reload';
  const action = !shouldRun ? 'stop' : isRunning ? refresh : 'start';
  return pending(`The service ${name} would be ${DONE[action]}`, async () => {
    const startedAt = Date.now();
    try {
      if (shouldRun) await liftMasks(context, name, args);
      // Clears what a crashed service has left behind. Whether there was anything does not matter.
      if (action === 'start') await manager.control(name, 'stop').catch(() => {});
      await manager.control(name, action, { noBlock: args.no_block });
    } catch (error) {
      return failedBy(error, new Dict(manager.kind === 'scripts' ? [[name, false]] : []));
    }
    await sleep(timerMs(args.init_delay * 1000));
    const changes = new Dict([[name, true]]);
    const isChecked = shouldRun && manager.kind === 'systemd' && !args.no_block;
    if (!isChecked || (await manager.status(name)).isRunning)
      return succeeded(`The service ${name} was ${DONE[action]}`, changes);
    const log = await manager.logSince(name, startedAt);
    return failed('service.start_failed', `${name} was ${DONE[action]}, and is not running${log}`);
  });
}

function bootState(isEnabled: boolean, doc: string): StateDeclaration {
  const word = bootWord(isEnabled);
  return defineState({
    name: `service.${word}`,
    doc,
    example: `cron:\n  service.${word}`,
    params: { name: p.text, ...systemdParams },
    async plan(context, args) {
      const { name } = args;
      const manager = serviceManager(context, name);
      if (!(await manager.status(name)).exists)
        return isEnabled ? missing(context, name, true) : succeeded(`There is no service ${name}`);
      if ((await manager.isEnabled(name)) === isEnabled) return succeeded(`The service ${name} is already ${word}`);
      return pending(`The service ${name} would be ${word}`, async () => {
        if (isEnabled) await liftMasks(context, name, args);
        return (await switchAtBoot(manager, name, isEnabled))
          ? succeeded(`The service ${name} was ${word}`, new Dict([[name, true]]))
          : succeeded(`The service ${name} has no setting for boot, so it cannot be ${word}`);
      });
    },
  });
}

function maskState(isMasked: boolean, doc: string): StateDeclaration {
  const word = isMasked ? 'masked' : 'unmasked';
  return defineState({
    name: `service.${word}`,
    doc,
    example: `bluetooth:\n  service.${word}`,
    params: { name: p.text, runtime: off },
    plan(context, { name, runtime }) {
      const systemd = requireSystemd(context);
      if (systemd.isMasked(name, runtime) === isMasked) return succeeded(`The service ${name} is already ${word}`);
      const changes = new Dict([[runtime ? 'runtime masked' : 'masked', dict({ old: !isMasked, new: isMasked })]]);
      return {
        comment: `The service ${name} would be ${word}`,
        changes,
        async apply() {
          await systemd.setMasked(name, isMasked, runtime);
          return succeeded(`The service ${name} was ${word}`, changes);
        },
      };
    },
  });
}

export const states: StateDeclaration[] = [
  defineState({
    name: 'service.running',
    doc: 'Keeps a service running. A watched change restarts it, or with reload reloads it.',
    example:
      'nginx:\n  service.running:\n    - enable: True\n    - reload: True\n    - watch:\n      - file: /etc/nginx/nginx.conf',
    params: runParams,
    plan: (context, args) => planRunState(context, args, true),
    react: (context, args) => planReaction(context, args, true),
    afterInterruption: (_, { name }, { isReaction, hasMinionRestarted }) =>
      isReaction && hasMinionRestarted && isOwnService(name)
        ? succeeded(`The service ${name} was restarted`, new Dict([[name, true]]))
        : undefined,
  }),
  defineState({
    name: 'service.dead',
    doc: 'Keeps a service stopped. One that does not exist counts as stopped.',
    example: 'cups:\n  service.dead:\n    - enable: False',
    params: runParams,
    plan: (context, args) => planRunState(context, args, false),
    react: (context, args) => planReaction(context, args, false),
  }),
  bootState(true, 'Makes a service start at boot, without starting it now.'),
  bootState(false, 'Keeps a service from starting at boot, without stopping it now.'),
  maskState(true, 'Keeps a systemd unit from being started at all; with runtime, until the next boot.'),
  maskState(false, 'Lifts the mask of a systemd unit.'),
];
