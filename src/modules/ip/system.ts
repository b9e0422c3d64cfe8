// The settings that belong to no one interface.
import { hostname } from 'node:os';
import type { Context } from '../../contract/context.ts';
import { parseAssignments } from '../grains/core/distribution.ts';
import { withFinalNewline } from '../file/edits/text-file.ts';
import { attempt, type CommandStep, differs, readConfig, run } from './change.ts';
import { familyOf } from './choose.ts';
import { checkHostname } from './hostname.ts';
import { assignment, hasLegacyScripts } from './ifcfg.ts';
import { entriesOf, type Options, spell } from './links.ts';
import { type Rewrite, textOfLines } from './provider.ts';
import type { Settings } from './settings.ts';

const [DEBIAN_FILE, RED_HAT_FILE, RESOLVER_FILE] = [
  '/etc/default/networking',
  '/etc/sysconfig/network',
  '/etc/resolv.conf',
];

const variablesIn = (path: string) => Object.fromEntries(parseAssignments(readConfig(path)));
const render = (options: Options) =>
  textOfLines(entriesOf(options).map((entry) => (/^[\w.:%-]+$/.test(entry[1]) ? entry.join('=') : assignment(entry))));

/** Replaces the first line that fits and drops the others, or adds the line at the end. */
function withLine(text: string, pattern: RegExp, line: string): string {
  let count = 0;
  const replaced = text.replace(new RegExp(`^${pattern.source}.*\n?`, 'gm'), () => (count++ ? '' : `${line}\n`));
  return count > 0 ? replaced : `${withFinalNewline(text)}${line}\n`;
}

function debianSettings() {
  const resolver = (key: string) => new RegExp(`^${key}[ \\t]+(.*\\S)`, 'm').exec(readConfig(RESOLVER_FILE) ?? '')?.[1];
  return {
    NETWORKING: variablesIn(DEBIAN_FILE).CONFIGURE_INTERFACES ?? 'yes',
    HOSTNAME: readConfig('/etc/hostname')?.trim() ?? hostname(),
    DOMAIN: resolver('domain'),
    SEARCH: resolver('search'),
  };
}

export function readSystem(context: Context): string {
  return familyOf(context) === 'Debian' ? render(debianSettings()) : (readConfig(RED_HAT_FILE) ?? '');
}

function writeDebian(settings: Settings, name: string | undefined, renames: boolean): Rewrite {
  const old = debianSettings();
  const wanted = {
    NETWORKING: spell(settings.flag('enabled'), 'yes', 'no') ?? old.NETWORKING,
    HOSTNAME: renames ? name : old.HOSTNAME,
    DOMAIN: /\.(.+)/.exec(name ?? '')?.[1] ?? old.DOMAIN,
    SEARCH: settings.words('search').join(' ') || old.SEARCH,
  };
  const files = [];
  if (wanted.NETWORKING !== old.NETWORKING) {
    const text = withLine(
      readConfig(DEBIAN_FILE) ?? '',
      /CONFIGURE_INTERFACES=/,
      `CONFIGURE_INTERFACES=${wanted.NETWORKING}`,
    );
    files.push({ path: DEBIAN_FILE, text });
  }
  if (wanted.DOMAIN !== old.DOMAIN || wanted.SEARCH !== old.SEARCH) {
    // Of `domain` and `search` the resolver heeds only the later.
    const others = (readConfig(RESOLVER_FILE) ?? '').replace(/^(domain|search)[ \t].*\n?/gm, '');
    const lines = entriesOf({ domain: wanted.DOMAIN, search: wanted.SEARCH }).map((entry) => entry.join(' '));
    files.push({ path: RESOLVER_FILE, text: textOfLines(lines) + others });
  }
  return { before: render(old), after: render(wanted), files };
}

function writeRedHat(settings: Settings, name: string | undefined): Rewrite {
  const old = variablesIn(RED_HAT_FILE);
  const yesOrNo = (key: string) => spell(settings.flag(key), 'yes', 'no');
  const given = entriesOf({
    NETWORKING: yesOrNo('enabled') ?? old.NETWORKING ?? 'yes',
    NETWORKING_IPV6: yesOrNo('networking_ipv6'),
    HOSTNAME: name ?? old.HOSTNAME,
    GATEWAY: settings.address('gateway', 4),
    GATEWAYDEV: settings.device('gatewaydev'),
    NISDOMAIN: settings.text('nisdomain'),
    NETWORKDELAY: settings.int('networkdelay'),
    DEVTIMEOUT: settings.int('devtimeout'),
    NOZEROCONF: yesOrNo('nozeroconf'),
    IPV6INIT: settings.flag('enable_ipv6') ? 'yes' : undefined,
    IPV6_DEFAULTGW: settings.address('ipv6gateway', 6),
  });
  const after = render({ ...(settings.flag('retain_settings') && old), ...Object.fromEntries(given) });
  const files = after === render(old) ? [] : [{ path: RED_HAT_FILE, text: after }].filter(differs);
  return { before: readConfig(RED_HAT_FILE) ?? '', after, files };
}

export function writeSystem(context: Context, settings: Settings, renames: boolean): Rewrite {
  const name = settings.text('hostname');
  if (name !== undefined) checkHostname(name);
  else if (renames) settings.missing('hostname');
  return familyOf(context) === 'Debian' ? writeDebian(settings, name, renames) : writeRedHat(settings, name);
}

/** Restarts the whole network. */
export function restartingAll(context: Context): CommandStep[] {
  if (familyOf(context) === 'Debian')
    return [attempt('service', 'networking', 'stop'), run('service', 'networking', 'start')];
  return [hasLegacyScripts() ? run('service', 'network', 'restart') : run('systemctl', 'restart', 'NetworkManager')];
}
