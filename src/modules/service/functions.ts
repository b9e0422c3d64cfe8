// The functions of `service`.
import { worked } from '../../contract/attempt.ts';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import { fnmatch, hasGlobCharacters } from '../../lang/fnmatch.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { liftMasks, requireSystemd, serviceManager, systemdParams } from './choose.ts';
import type { Action } from './manager.ts';
import { isSystemdOffline, Systemd } from './systemd.ts';

const name = p.text;
const root = p.unsupported;
const maskParams = { name, runtime: p.bool.default(false), root };

/** As in Salt, a failure is False with init scripts and for stopping or disabling, and otherwise an error. */
async function attempt(context: Context, answersFalse: boolean, work: () => Promise<void>): Promise<boolean> {
  if (answersFalse) return worked(context, work);
  await work();
  return true;
}

function control(action: Action, doc: string): FunctionDeclaration {
  return brief(`service.${action.replace('-', '_')} nginx`, doc, { name, ...systemdParams }, (context, args) => {
    const manager = serviceManager(context, args.name);
    return attempt(context, manager.kind === 'scripts' || action === 'stop', async () => {
      await liftMasks(context, args.name, args);
      await manager.control(args.name, action, { noBlock: args.no_block });
    });
  });
}

function atBoot(example: string, doc: string, isEnabled: boolean): FunctionDeclaration {
  return brief(example, doc, { name, ...systemdParams, root }, (context, args) => {
    const manager = serviceManager(context, args.name);
    return attempt(context, manager.kind === 'scripts' || !isEnabled, async () => {
      await liftMasks(context, args.name, args);
      await manager.setEnabled(args.name, isEnabled);
    });
  });
}

async function exists(context: Context, service: string): Promise<boolean> {
  return (await serviceManager(context, service).status(service)).exists;
}

async function namesAtBoot(context: Context, state: 'enabled' | 'disabled' | 'static'): Promise<string[]> {
  const manager = serviceManager(context);
  const files = manager instanceof Systemd ? await manager.unitFiles() : new Map<string, string>();
  const found = [];
  for (const each of await manager.names()) {
    const known = files.get(each) ?? 'generated';
    const actual = known !== 'generated' ? known : (await manager.isEnabled(each)) ? 'enabled' : 'disabled';
    if (actual === state) found.push(each);
  }
  return found;
}

async function statuses(context: Context, pattern: string): Promise<Dict> {
  const manager = serviceManager(context);
  const answers = new Dict();
  for (const each of await manager.names())
    if (fnmatch(each, pattern)) answers.set(each, (await manager.status(each)).isRunning);
  return answers;
}

/** A command is shown as `{ path=/bin/sh ; argv[]=... }`. */
function readProperty(key: string, text: string): Value {
  if (['Before', 'After', 'Wants'].includes(key)) return text.split(' ').filter(Boolean);
  if (!text.startsWith('{')) return text;
  const fields = text.replace(/^\{ | \}$/g, '').split(' ; ');
  return new Dict(fields.map((field) => field.split(/=(.*)/s)).map(([left = '', right = '']) => [left, right]));
}

export const functions: FunctionDeclaration[] = [
  control('start', 'Starts a service.'),
  control('stop', 'Stops a service.'),
  control('restart', 'Restarts a service.'),
  control('reload', 'Makes a service read its configuration again.'),
  control('force-reload', 'Reloads a service if it can do that, and otherwise restarts it.'),
  atBoot('service.enable nginx', 'Makes a service start at boot.', true),
  atBoot('service.disable nginx', 'Keeps a service from starting at boot.', false),
  brief('service.available sshd', 'Whether a service exists.', { name }, (context, args) => exists(context, args.name)),
  brief(
    'service.missing sshd',
    'Whether a service does not exist.',
    { name },
    async (context, args) => !(await exists(context, args.name)),
  ),
  brief('service.enabled sshd', 'Whether a service starts at boot.', { name, root }, (context, args) =>
    serviceManager(context, args.name).isEnabled(args.name),
  ),
  brief('service.disabled sshd', 'Whether a service does not start at boot.', { name, root }, async (context, args) => {
    const manager = serviceManager(context, args.name);
    return (manager.kind === 'systemd' || (await exists(context, args.name))) && !(await manager.isEnabled(args.name));
  }),
  brief(
    'service.status sshd',
    'Whether a service is running. A glob gives a dict. With init scripts, sig is a pattern for its command line.',
    { name, sig: textOrNothing },
    async (context, args) =>
      hasGlobCharacters(args.name)
        ? statuses(context, args.name)
        : (await serviceManager(context, args.name).status(args.name, args.sig)).isRunning,
  ),
  brief('service.get_all', 'The names of all services.', { root }, (context) => serviceManager(context).names()),
  brief('service.get_enabled', 'The services that start at boot.', { root }, (context) =>
    namesAtBoot(context, 'enabled'),
  ),
  brief('service.get_disabled', 'The services that do not start at boot.', { root }, (context) =>
    namesAtBoot(context, 'disabled'),
  ),
  brief('service.get_static', 'The units that cannot be enabled.', { root }, (context) =>
    namesAtBoot(context, 'static'),
  ),
  brief('service.get_running', 'The units that are running.', {}, (context) => requireSystemd(context).runningNames()),
  brief('service.mask nginx', 'Keeps a unit from being started at all.', maskParams, async (context, args) => {
    await requireSystemd(context).setMasked(args.name, true, args.runtime);
    return true;
  }),
  brief('service.unmask nginx', 'Lets a masked unit be started again.', maskParams, async (context, args) => {
    await requireSystemd(context).setMasked(args.name, false, args.runtime);
    return true;
  }),
  brief('service.masked nginx', 'Whether a unit is masked.', maskParams, (context, args) =>
    requireSystemd(context).isMasked(args.name, args.runtime),
  ),
  brief('service.systemctl_reload', 'Makes systemd read its unit files again.', {}, async (context) => {
    await requireSystemd(context).reloadUnits();
    return true;
  }),
  brief('service.show nginx', 'The properties of a unit.', { name, root }, async (context, args) => {
    const properties = await requireSystemd(context).properties(args.name);
    return new Dict(Array.from(properties, ([key, text]) => [key, readProperty(key, text)]));
  }),
  brief('service.offline', 'Whether systemd is installed and not running.', {}, isSystemdOffline),
];
