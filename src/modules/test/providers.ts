// The names that Salt has for the modules behind `pkg`, `service` and the like. Formulas branch on them.
import { existsSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import { str } from '../../lang/repr.ts';

const EVERYWHERE = { cmd: 'cmdmod', group: 'groupadd', sys: 'sysmod', sysctl: 'linux_sysctl', user: 'useradd' };
const BY_FAMILY: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  Alpine: { pkg: 'apkpkg', service: 'gentoo_service' },
  Arch: { pkg: 'pacmanpkg' },
  Debian: { pkg: 'aptpkg', service: 'debian_service' },
  RedHat: { pkg: 'yumpkg', service: 'rh_service' },
  Suse: { pkg: 'zypperpkg' },
};

export function providerOf({ grains }: Context, module: string): string {
  if (module === 'service' && existsSync('/run/systemd/system')) return 'systemd_service';
  const providers = { ...EVERYWHERE, ...BY_FAMILY[str(grains.get('os_family') ?? '')] };
  return new Map(Object.entries(providers)).get(module) ?? module;
}
