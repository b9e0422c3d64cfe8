// Picks the format that configures an interface on this host.
import { existsSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import { splitLines } from '../../lang/difflib.ts';
import { str } from '../../lang/repr.ts';
import type { Dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { which } from '../../system/which.ts';
import { hasLegacyScripts, ifcfg, ifcfgPath } from './ifcfg.ts';
import { ifupdown } from './ifupdown.ts';
import { findKeyfile, keyfile } from './keyfile.ts';
import type { InterfaceRequest, Provider } from './provider.ts';
import { Settings } from './settings.ts';

export function familyOf({ grains }: Context): 'Debian' | 'RedHat' {
  const family = str(grains.get('os_family') ?? '');
  if (family === 'Debian' || family === 'RedHat') return family;
  throw new BrineError('unsupported', `network configuration is not supported on the ${family} family`);
}

export function providerFor(context: Context, name: string): Provider {
  if (familyOf(context) === 'Debian') return ifupdown;
  if (existsSync(ifcfgPath(name))) return ifcfg;
  if (findKeyfile(name)) return keyfile;
  return which('nmcli') && !hasLegacyScripts() ? keyfile : ifcfg;
}

export function requestFor(
  provider: Provider,
  name: string,
  type: string,
  isEnabled: boolean,
  given: Dict,
): InterfaceRequest {
  if (!provider.types.includes(type.toLowerCase()))
    throw new BrineError(
      'unsupported',
      `${name}: the type '${type}' is not supported here; use one of ${provider.types.join(', ')}`,
    );
  return { name, type: type.toLowerCase(), isEnabled, settings: new Settings(name, given) };
}

/** Salt's lines end in a newline on Debian, and not on Red Hat. */
export function shownLines(context: Context, text: string): string[] {
  return splitLines(text).map((line) => (familyOf(context) === 'Debian' ? line : line.trimEnd()));
}

/** On Debian, Salt closes an interface's lines with an empty one. */
export function shownInterface(context: Context, text: string): string[] {
  return shownLines(context, text && familyOf(context) === 'Debian' ? `${text}\n` : text);
}
