// NetworkManager's own profiles, as nm-settings-keyfile(5) describes them.
import { createHash } from 'node:crypto';
import { BrineError } from '../../system/failure.ts';
import { listSystemFolder } from '../../system/read.ts';
import { readConfig } from './change.ts';
import { jsonSetting } from './ifcfg.ts';
import { bondOptions, entriesOf, ethtoolOptions, OFFLOADS, type Options, spell } from './links.ts';
import { controlProfile, isConnected, reapplyProfile } from './nmcli.ts';
import { type InterfaceRequest, type Provider, type Rewrite, textOfLines } from './provider.ts';
import { isAddress, type Settings, type Version, withPrefix } from './settings.ts';

type Profile = Record<string, Options>;

const FOLDER = '/etc/NetworkManager/system-connections';
const TYPES = new Map(
  Object.entries({
    eth: 'ethernet',
    slave: 'ethernet',
    teamport: 'ethernet',
    bond: 'bond',
    team: 'team',
    bridge: 'bridge',
    vlan: 'vlan',
  }),
);
const ROUTE_KEY = /^route\d+(_options)?$/;

function parseProfile(text: string): Profile {
  const sections = text.split(/^(?=\[)/m).flatMap((section) => {
    const name = /^\[(.+)\]/.exec(section)?.[1];
    const entries = Array.from(
      section.matchAll(/^([\w.-]+)\s*=\s*(.*)$/gm),
      ([, key, value]) => [key!, value!] as const,
    );
    return name === undefined ? [] : [[name, Object.fromEntries(entries)] as const];
  });
  return Object.fromEntries(sections);
}

function renderProfile(profile: Profile): string {
  const sections = Object.entries(profile).map(([name, options]) => [name, entriesOf(options)] as const);
  return sections
    .filter(([, entries]) => entries.length > 0)
    .map(([name, entries]) => textOfLines([`[${name}]`, ...entries.map((entry) => entry.join('='))]))
    .join('\n');
}

/** NetworkManager reorders a file and adds a timestamp whenever it saves one. */
function meaningOf(text: string): string {
  const lines = Object.entries(parseProfile(text)).flatMap(([name, options]) =>
    entriesOf(options).flatMap(([key, value]) => (key === 'timestamp' ? [] : [`${name}.${key}=${value}`])),
  );
  return lines.sort().join('\n');
}

export function findKeyfile(name: string): string | undefined {
  const paths = listSystemFolder(FOLDER)
    .filter((file) => file.endsWith('.nmconnection'))
    .sort()
    .map((file) => `${FOLDER}/${file}`);
  return paths.find((path) => parseProfile(readConfig(path) ?? '').connection?.['interface-name'] === name);
}

const pathOf = (name: string) => findKeyfile(name) ?? `${FOLDER}/${name}.nmconnection`;
const readInterface = (name: string) => readConfig(pathOf(name)) ?? '';
const escaped = (text: string | undefined) => text?.replaceAll('\\', '\\\\');
const list = (items: readonly string[]) => items.map((item) => `${escaped(item)!.replaceAll(';', '\\;')};`).join('');
const boolean = (flag: boolean | undefined) => spell(flag, 'true', 'false');
const negated = (flag: boolean | undefined) => spell(flag, 'false', 'true');
const routesIn = (options: Options = {}) => entriesOf(options).filter(([key]) => ROUTE_KEY.test(key));

/** The same each time, so that `test=True` shows what will be written. */
function uuidFor(name: string): string {
  const hex = createHash('sha256').update(`brine ${name}`).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}

function ipSection(settings: Settings, version: Version): Options {
  const key = (v4: string, v6: string) => (version === 4 ? v4 : v6);
  const mask = settings.mask(version === 4 ? ['netmask', 'prefix'] : 'ipv6netmask', version);
  const first = settings.address(version === 4 ? 'ipaddr' : ['ipv6addr', 'ipv6ipaddr'], version);
  const addresses = [...(first ? [first] : []), ...settings.addresses(key('ipaddrs', 'ipv6addrs'), version)];
  if (version === 4 && !mask && addresses.some((address) => !address.includes('/'))) settings.missing('netmask');
  const method = version === 4 ? ipv4Method(settings, addresses) : ipv6Method(settings, addresses);
  if (method === 'disabled' || method === 'ignore') return { method };
  return {
    ...Object.fromEntries(
      addresses.map((address, index) => [`address${index + 1}`, withPrefix(address, mask ?? '64')]),
    ),
    gateway: settings.address(key('gateway', 'ipv6gateway'), version),
    dns: list(settings.addresses('dns').filter((server) => isAddress(server, version))),
    'dns-search': list(settings.words(['domain', 'search'])),
    'ignore-auto-dns': negated(settings.flag(key('peerdns', 'ipv6_peerdns'))),
    'ignore-auto-routes': negated(settings.flag(key('peerroutes', 'ipv6_peerroutes'))),
    'never-default': negated(settings.flag(key('defroute', 'ipv6_defroute'))),
    'may-fail': negated(settings.flag(`ipv${version}_failure_fatal`)),
    'route-metric': settings.int(key('metric', 'ipv6metric')),
    method,
  };
}

function ipv4Method(settings: Settings, addresses: readonly string[]): string {
  const proto = settings.choice('proto', ['none', 'static', 'manual', 'bootp', 'dhcp']);
  if (proto === 'static' && addresses.length === 0) settings.missing('ipaddr');
  return proto === 'dhcp' || proto === 'bootp' ? 'auto' : addresses.length > 0 ? 'manual' : 'disabled';
}

function ipv6Method(settings: Settings, addresses: readonly string[]): string {
  const proto = settings.choice('ipv6proto', ['auto', 'dhcp', 'static', 'manual']);
  const [isEnabled, isAutomatic, usesDhcp] = ['enable_ipv6', 'ipv6_autoconf', 'dhcpv6c'].map((key) =>
    settings.flag(key),
  );
  if (!(isEnabled ?? (proto || addresses.length > 0))) return isEnabled === false ? 'disabled' : 'ignore';
  if (isAutomatic || proto === 'auto') return 'auto';
  if (usesDhcp || proto === 'dhcp') return 'dhcp';
  return addresses.length > 0 ? 'manual' : isAutomatic === false ? 'link-local' : 'auto';
}

function controllerOf({ type, settings }: InterfaceRequest): Options {
  if (type !== 'slave' && type !== 'teamport') {
    const bridge = type === 'bridge' ? undefined : settings.device('bridge');
    return bridge ? { master: bridge, 'slave-type': 'bridge' } : {};
  }
  const master = settings.device(['team_master', 'master']) ?? settings.missing('master');
  return { master, 'slave-type': type === 'slave' ? 'bond' : 'team' };
}

function linkSections({ name, type, settings }: InterfaceRequest): Profile {
  const ethtool = ethtoolOptions(settings);
  const isOn = (key: string) => boolean(ethtool[key] === undefined ? undefined : ethtool[key] === 'on');
  const [, parent, id] = /^(.+)\.(\d+)$/.exec(name) ?? [];
  const hwaddr = ['auto', 'none'].includes(settings.text('hwaddr') ?? '') ? undefined : settings.mac('hwaddr');
  const bridge = () => ({
    stp: boolean(settings.flag('stp') ?? false),
    'forward-delay': settings.int(['delay', 'fd']),
    priority: settings.int('bridgeprio'),
    'hello-time': settings.int('hello'),
    'max-age': settings.int('maxage'),
    'ageing-time': settings.int('ageing'),
  });
  const vlan = () => ({
    id: settings.int('vlan_id') ?? id ?? settings.missing('vlan_id'),
    parent: settings.device('phys_dev') ?? parent ?? settings.missing('phys_dev'),
    flags: spell(settings.flag('reorder_hdr'), '1', '0'),
  });
  return {
    ethernet: {
      'auto-negotiate': isOn('autoneg'),
      'cloned-mac-address': settings.mac('macaddr'),
      duplex: ethtool.duplex,
      'mac-address': hwaddr,
      mtu: settings.int('mtu'),
      speed: ethtool.speed,
    },
    ethtool: Object.fromEntries(OFFLOADS.filter((key) => key !== 'ufo').map((key) => [`feature-${key}`, isOn(key)])),
    bond: type === 'bond' ? bondOptions(settings) : {},
    bridge: type === 'bridge' ? bridge() : {},
    vlan: type === 'vlan' ? vlan() : {},
    team: { config: escaped(jsonSetting(settings, 'team_config')) },
    'team-port': { config: escaped(jsonSetting(settings, 'team_port_config')) },
  };
}

function rewrite(name: string, profile: Profile): Rewrite {
  const [before, after] = [readInterface(name), renderProfile(profile)];
  // NetworkManager ignores a file that others can read.
  return {
    before,
    after,
    files: meaningOf(before) === meaningOf(after) ? [] : [{ path: pathOf(name), text: after, mode: 0o600 }],
  };
}

function describeRoutes(profile: Profile): string {
  return textOfLines([profile.ipv4, profile.ipv6].flatMap(routesIn).map((entry) => entry.join('=')));
}

export const keyfile: Provider = {
  types: [...TYPES.keys()],
  keepsRoutesWithInterface: true,
  readInterface,
  writeInterface(request) {
    const { name, type, isEnabled, settings } = request;
    const [old, controller] = [parseProfile(readInterface(name)), controllerOf(request)];
    if (settings.flag('nm_controlled') === false)
      throw settings.invalid("'nm_controlled' cannot be False in a keyfile");
    settings.words(['slaves', 'ports']);
    const connection = {
      id: escaped(settings.text('nickname')) ?? old.connection?.id ?? name,
      uuid: escaped(settings.text('uuid')) ?? old.connection?.uuid ?? uuidFor(name),
      type: TYPES.get(type),
      autoconnect: isEnabled ? undefined : 'false',
      'autoconnect-slaves': ['bond', 'team', 'bridge'].includes(type) ? 1 : undefined,
      'interface-name': name,
      zone: escaped(settings.text('zone')),
      ...controller,
    };
    // The routes are `network.routes`' to manage.
    const ip = (version: Version) => ({
      ...ipSection(settings, version),
      ...Object.fromEntries(routesIn(old[`ipv${version}`])),
    });
    return rewrite(name, {
      connection,
      ...linkSections(request),
      ...(!controller.master && { ipv4: ip(4), ipv6: ip(6) }),
    });
  },
  isActive: isConnected,
  control: (name) => controlProfile(name, pathOf(name)),
  readRoutes: (name) => describeRoutes(parseProfile(readInterface(name))),
  writeRoutes(name, routes) {
    const profile = parseProfile(readInterface(name));
    if (!profile.connection)
      throw new BrineError('file.not_found', `${name} has no profile in ${FOLDER} to add routes to`);
    const before = describeRoutes(profile);
    for (const version of [4, 6] as const) {
      const unspecified = version === 4 ? '0.0.0.0' : '::';
      const own = routes
        .filter((route) => route.version === version)
        .map(({ destination, gateway, metric }, index) => {
          const target = destination === 'default' ? `${unspecified}/0` : withPrefix(destination, undefined);
          const rest = metric === undefined ? (gateway ? [gateway] : []) : [gateway ?? unspecified, metric];
          return [`route${index + 1}`, [target, ...rest].join(',')] as const;
        });
      const others = entriesOf(profile[`ipv${version}`] ?? {}).filter(([key]) => !ROUTE_KEY.test(key));
      profile[`ipv${version}`] = Object.fromEntries([...others, ...own]);
    }
    return { before, after: describeRoutes(profile), files: rewrite(name, profile).files };
  },
  switchRoutes: reapplyProfile,
};
