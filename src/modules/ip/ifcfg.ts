// Red Hat's files in /etc/sysconfig/network-scripts, read by its own scripts or else by NetworkManager.
import { existsSync } from 'node:fs';
import { dumpJson } from '../../lang/json.ts';
import { Dict } from '../../lang/values.ts';
import { wordsByLine } from '../../system/read.ts';
import { parseAssignments } from '../grains/core/distribution.ts';
import { attempt, differs, readConfig, run } from './change.ts';
import { bondOptions, entriesOf, ethtoolOptions, OFFLOADS, type Options, spell } from './links.ts';
import { clearing, hardwareAddress, isUp } from './live.ts';
import { controlProfile, isConnected, reapplyProfile } from './nmcli.ts';
import { type InterfaceRequest, type Provider, routeWords, textOfLines } from './provider.ts';
import { type Settings, withPrefix } from './settings.ts';

const FOLDER = '/etc/sysconfig/network-scripts';
const TYPES = new Map(
  Object.entries({ eth: 'Ethernet', bond: 'Bond', bridge: 'Bridge', ipip: 'IPIP', ib: 'InfiniBand' }),
);

export const ifcfgPath = (name: string) => `${FOLDER}/ifcfg-${name}`;
export const hasLegacyScripts = () => existsSync(`${FOLDER}/ifup-eth`);
const routePaths = (name: string) => [`${FOLDER}/route-${name}`, `${FOLDER}/route6-${name}`];

/** A shell reads these files. */
export function assignment([key, value]: readonly [string, string]): string {
  return `${key}="${value.replace(/["$`\\]/g, '\\$&')}"`;
}

export function jsonSetting(settings: Settings, key: string): string | undefined {
  return settings.read(key, 'a dict', (value) => (value instanceof Dict ? dumpJson(value) : undefined));
}

function ethtoolArguments(name: string, settings: Settings): string {
  const options = entriesOf({ ...ethtoolOptions(settings), advertise: settings.text('advertise') });
  const channels = settings.read('channels', 'a dict of whole numbers', (value) =>
    value instanceof Dict && [...value.values()].every(Number.isInteger)
      ? ['rx', 'tx', 'other', 'combined'].flatMap((key) => (value.has(key) ? [key, String(value.get(key))] : []))
      : undefined,
  );
  const words = (isOffload: boolean) => options.filter(([key]) => OFFLOADS.includes(key) === isOffload).flat();
  const section = (option: string, rest: string[] = []) => (rest.length > 0 ? [option, name, ...rest] : []);
  const sections = [section('-s', words(false)), section('-K', words(true)), section('-L', channels)];
  // Bare words are arguments of `ethtool -s`, and can only stand alone.
  const parts = sections.filter((each) => each.length > 0);
  return parts.length === 1 && parts[0]![0] === '-s'
    ? words(false).join(' ')
    : parts.map((each) => each.join(' ')).join('; ');
}

function variables({ name, type, isEnabled, settings }: InterfaceRequest): Options {
  const yesOrNo = (key: string, fallback?: boolean) => spell(settings.flag(key) ?? fallback, 'yes', 'no');
  const upper = (names: string, read: (key: string) => string | undefined) =>
    Object.fromEntries(names.split(' ').map((key) => [key.toUpperCase(), read(key)]));
  const text = (key: string) => settings.text(key);
  const macaddr = settings.mac('macaddr');
  const given =
    settings.text(['hwaddr', 'addr']) ?? (!macaddr && ['eth', 'ib', 'teamport'].includes(type) ? 'auto' : 'none');
  const hwaddr =
    given === 'auto' ? hardwareAddress(name) : given === 'none' ? undefined : settings.mac(['hwaddr', 'addr']);
  if (hwaddr && macaddr) throw settings.invalid("'hwaddr' and 'macaddr' cannot be used together");
  const [netmask, prefix] = [settings.mask('netmask', 4), settings.int('prefix')];
  if (netmask && prefix !== undefined) throw settings.invalid("'netmask' and 'prefix' cannot be used together");
  const [address, ownPrefix] = settings.address('ipaddr', 4)?.split('/') ?? [];
  const master = settings.device(type === 'teamport' ? ['team_master', 'master'] : 'master');
  if (!master && ['slave', 'teamport'].includes(type)) settings.missing('master');
  const [vlanId, physical] = [settings.int('vlan_id'), settings.device('phys_dev')];
  const dns = settings.addresses('dns');
  const extras = settings.addresses('ipaddrs', 4).flatMap((each, index) => {
    const [extra, length] = withPrefix(each, netmask ?? prefix?.toString()).split('/');
    return [
      [`IPADDR${index + 1}`, extra],
      [`PREFIX${index + 1}`, length],
    ] as const;
  });
  const proto = settings
    .choice('proto', ['none', 'static', 'manual', 'bootp', 'dhcp'])
    ?.replace(/static|manual/, 'none');
  // Read for their checks only: Red Hat names a bond's or a bridge's members in the members' own files.
  settings.words(['slaves', 'ports']);
  return {
    DEVICE: name,
    NAME: text('nickname'),
    HWADDR: hwaddr,
    MACADDR: macaddr,
    UUID: text('uuid'),
    USERCTL: yesOrNo('userctl', false),
    MASTER: type === 'teamport' ? undefined : master,
    SLAVE: yesOrNo('slave', type === 'slave' || undefined),
    VLAN: yesOrNo('vlan', type === 'vlan' || undefined),
    REORDER_HDR: yesOrNo('reorder_hdr'),
    // Salt writes the first; NetworkManager reads only the second.
    VID: vlanId,
    VLAN_ID: hasLegacyScripts() ? undefined : vlanId,
    PHYSDEV: physical,
    TYPE: TYPES.get(type) ?? (vlanId || physical ? 'Vlan' : undefined),
    DEVICETYPE: type === 'team' ? 'Team' : type === 'teamport' ? 'TeamPort' : undefined,
    ...upper('team_config team_port_config', (key) => jsonSetting(settings, key)),
    TEAM_MASTER: type === 'teamport' ? master : undefined,
    BOOTPROTO: type === 'slave' ? 'none' : proto,
    ONBOOT: isEnabled ? 'yes' : 'no',
    ...upper('onparent ipv4_failure_fatal', yesOrNo),
    IPADDR: address,
    ...upper('ipaddr_start ipaddr_end', (key) => settings.address(key, 4)),
    CLONENUM_START: settings.int('clonenum_start'),
    NETMASK: netmask?.includes('.') ? netmask : undefined,
    PREFIX: prefix ?? (netmask?.includes('.') ? undefined : (netmask ?? ownPrefix)),
    ...Object.fromEntries(extras),
    GATEWAY: settings.address('gateway', 4),
    ARPCHECK: settings.flag('arpcheck') === false ? 'no' : undefined,
    ...(settings.flag('enable_ipv6') && {
      IPV6INIT: 'yes',
      ...upper('ipv6_autoconf dhcpv6c', yesOrNo),
      IPV6ADDR: settings.address('ipv6addr', 6),
      IPV6_DEFAULTGW: settings.address('ipv6gateway', 6),
      IPV6ADDR_SECONDARIES: settings.addresses('ipv6addrs', 6).join(' '),
      ...upper('ipv6_peerdns ipv6_defroute ipv6_peerroutes', yesOrNo),
    }),
    SRCADDR: settings.address('srcaddr'),
    PEERDNS: yesOrNo('peerdns', dns.length > 0 || undefined),
    ...upper('peerroutes peerntp defroute', yesOrNo),
    BRIDGE: type === 'bridge' ? undefined : settings.device('bridge'),
    STP: yesOrNo('stp'),
    DELAY: settings.int('delay'),
    MTU: settings.int('mtu'),
    ZONE: text('zone'),
    ...(type === 'ipip' &&
      upper('my_inner_ipaddr my_outer_ipaddr', (key) => settings.address(key) ?? settings.missing(key))),
    BONDING_OPTS:
      type === 'bond'
        ? entriesOf(bondOptions(settings))
            .map((entry) => entry.join('='))
            .join(' ')
        : undefined,
    ETHTOOL_OPTS: type === 'bridge' ? undefined : ethtoolArguments(name, settings),
    DOMAIN: settings.words(['domain', 'search']).join(' '),
    // Without the scripts, nothing else would bring it up.
    NM_CONTROLLED: yesOrNo('nm_controlled', !hasLegacyScripts()),
    ...Object.fromEntries(dns.map((server, index) => [`DNS${index + 1}`, server])),
  };
}

const meaningOf = (text: string) => JSON.stringify([...parseAssignments(text)].sort());
const readInterface = (name: string) => readConfig(ifcfgPath(name)) ?? '';
const readRoutes = (name: string) =>
  routePaths(name)
    .map((path) => readConfig(path) ?? '')
    .join('');

export const ifcfg: Provider = {
  types: ['eth', 'bond', 'slave', 'team', 'teamport', 'bridge', 'vlan', 'alias', 'ipip', 'ib'],
  readInterface,
  writeInterface(request) {
    const [before, after] = [readInterface(request.name), textOfLines(entriesOf(variables(request)).map(assignment))];
    return {
      before,
      after,
      files: meaningOf(before) === meaningOf(after) ? [] : [{ path: ifcfgPath(request.name), text: after }],
    };
  },
  missingPackages: ({ type }) => (type === 'team' && !existsSync('/usr/bin/teamd') ? ['teamd'] : []),
  isActive: (name) => (hasLegacyScripts() ? isUp(name) : isConnected(name)),
  control(name, type) {
    if (!hasLegacyScripts()) return controlProfile(name, ifcfgPath(name));
    if (type === 'slave' || type === 'teamport') return { stop: [], start: [], restart: [], disable: [] };
    // A range of aliases comes and goes with its device.
    const device = name.replace(/-range\d+$/, '');
    const start = [run('ifup', device)];
    const restart = isUp(device) && readInterface(device) ? start : [];
    return { stop: [attempt('ifdown', device), ...clearing(device)], start, restart, disable: [] };
  },
  readRoutes,
  writeRoutes(name, routes) {
    const files = routePaths(name).map((path, index) => {
      const own = routes.filter(({ version }) => version === (index === 0 ? 4 : 6));
      const lines = own.flatMap((route) => {
        const destination = route.destination === 'default' ? 'default' : withPrefix(route.destination, undefined);
        const words = routeWords({ ...route, destination }, route.gateway ? undefined : name);
        return [...(route.comment ? [`# ${route.comment}`] : []), words.join(' ')];
      });
      return { path, text: textOfLines(lines) || (readConfig(path) === '' ? '' : null) };
    });
    return {
      before: readRoutes(name),
      after: files.map(({ text }) => text ?? '').join(''),
      files: files.filter(differs),
    };
  },
  switchRoutes(name, routes) {
    if (!hasLegacyScripts()) return reapplyProfile(name);
    const old = wordsByLine(readRoutes(name)).filter(([first]) => !first!.startsWith('#'));
    return {
      before: old.map((words) => attempt('ip', 'route', 'del', ...words)),
      after: routes.map((route) => run('ip', 'route', 'replace', ...routeWords(route, name))),
      undo: routes.map((route) => attempt('ip', 'route', 'del', ...routeWords(route, name))),
    };
  },
};
