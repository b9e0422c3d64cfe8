// Recognises a request to restart the minion's own service, which can end the very job that made it.
import { readFileSync } from 'node:fs';

/** The unit that this process runs in, and the names that packages give it. */
function ownServices(): string[] {
  let groups = '';
  try {
    groups = readFileSync('/proc/self/cgroup', 'utf8');
  } catch {
    // No cgroups, so no systemd either.
  }
  return ['brine-minion', 'salt-minion', ...Array.from(groups.matchAll(/([^/]+)\.service$/gm), ([, name]) => name!)];
}

export function isOwnService(name: string): boolean {
  return ownServices().includes(name.replace(/\.service$/, ''));
}

const RESTART_COMMANDS = [
  /^(?:\S*\/)?systemctl(?: -\S+)* (?:try-|reload-or-)?restart(?: -\S+)* (\S+)(?: -\S+)*$/,
  /^(?:\S*\/)?(?:service|rc-service|invoke-rc\.d) (\S+) restart$/,
  /^\/etc\/init\.d\/(\S+) restart$/,
];

/** True only if the command does nothing else, since whatever followed the restart would not have run. */
export function onlyRestartsOwnService(command: string): boolean {
  const words = command.trim().replace(/[ \t]+/g, ' ');
  const service = RESTART_COMMANDS.map((pattern) => pattern.exec(words)?.[1]).find(Boolean);
  return service !== undefined && !/[;&|`$]/.test(words) && isOwnService(service);
}
