// Has NetworkManager act on a profile, which is a keyfile or an ifcfg file.
import { queryProgram } from '../../system/programs.ts';
import { attempt, run } from './change.ts';
import type { Control, Provider } from './provider.ts';

const reload = run('nmcli', 'connection', 'reload');

function activeProfile(name: string): string | undefined {
  const listed = queryProgram(['nmcli', '--terse', '--fields', 'DEVICE,UUID', 'connection', 'show', '--active']);
  return listed
    ?.split('\n')
    .find((line) => line.startsWith(`${name}:`))
    ?.slice(name.length + 1);
}

const activate = (path: string) => run('nmcli', 'connection', 'up', 'filename', path);

/** Activating a profile replaces the one before it, so nothing needs stopping first. */
export function controlProfile(name: string, path: string): Control {
  const active = activeProfile(name);
  const disconnect = attempt('nmcli', 'device', 'disconnect', name);
  return {
    stop: [],
    start: [reload, activate(path)],
    restart: [reload, active ? run('nmcli', 'connection', 'up', 'uuid', active) : disconnect],
    disable: [attempt(...reload.argv), disconnect, attempt('ip', 'link', 'set', 'dev', name, 'down')],
  };
}

/** NetworkManager leaves the link of a disconnected device up. */
export function isConnected(name: string): boolean {
  return activeProfile(name) !== undefined;
}

export function reapplyProfile(name: string): ReturnType<Provider['switchRoutes']> {
  const steps = [reload, run('nmcli', 'device', 'reapply', name)];
  return { before: [], after: steps, undo: steps };
}
