// Turns an interface's settings into stanzas of interfaces(5).
import { bondOptions, entriesOf, ethtoolOptions, OFFLOADS, type Options, spell } from './links.ts';
import { type InterfaceRequest, textOfLines } from './provider.ts';
import { isAddress, type Settings, type Version } from './settings.ts';

const METHODS = {
  4: ['bootp', 'dhcp', 'static', 'manual', 'loopback', 'ppp', 'tunnel', 'none'],
  6: ['auto', 'loopback', 'static', 'manual', 'dhcp', 'v4tunnel', '6to4'],
};
const ETHTOOL_NAMES: Readonly<Record<string, string>> = {
  autoneg: 'ethernet-autoneg',
  duplex: 'link-duplex',
  speed: 'link-speed',
  ...Object.fromEntries(OFFLOADS.map((key) => [key, `offload-${key}`])),
};
const BRIDGE_OPTIONS = [
  'ageing',
  'bridgeprio',
  'fd',
  'gcint',
  'hello',
  'hw',
  'maxage',
  'maxwait',
  'pathcost',
  'portprio',
  'waitport',
];
const WIRELESS =
  'wireless-essid wireless-mode wpa-ap-scan wpa-conf wpa-driver wpa-group wpa-key-mgmt wpa-pairwise wpa-proto wpa-psk wpa-roam wpa-ssid';
const HOOKS = ['pre-up', 'up', 'post-up', 'pre-down', 'down', 'post-down'];

export function renderStanzas(request: InterfaceRequest): string {
  const { name, isEnabled, settings } = request;
  const isHotplug = settings.flag('hotplug');
  const [first, second] = ([4, 6] as const).flatMap((version) => {
    const method = methodOf(request, version);
    return method && settings.flag(`enable_ipv${version}`) !== false ? [{ version, method }] : [];
  });
  if (!first) throw settings.invalid("give 'proto' or 'ipv6proto', such as static, dhcp or manual");
  settings.flag('enable_ipv6');
  // ifupdown runs the options of every stanza, so a bridge or a hook in both would be set up twice.
  const hooks = HOOKS.flatMap((hook) =>
    settings.lines(`${hook.replace('-', '_')}_cmds`).map((line) => `${hook} ${line}`),
  );
  const link = entriesOf(linkOptions(request)).map((entry) => entry.join(' '));
  return textOfLines([
    ...(isEnabled ? [`auto ${name}`] : []),
    ...(isHotplug ? [`allow-hotplug ${name}`] : []),
    ...family(request, first.version, first.method, [...link.sort(), ...hooks]),
    ...(second ? family(request, second.version, second.method, []) : []),
  ]);
}

const addressKeys = (version: Version) =>
  version === 4 ? ['ipv4ipaddr', 'ipv4address', 'ipaddr', 'address'] : ['ipv6ipaddr', 'ipv6address', 'ipv6addr'];

function methodOf({ type, settings }: InterfaceRequest, version: Version): string | undefined {
  const given = settings.choice(version === 4 ? ['ipv4proto', 'proto'] : 'ipv6proto', METHODS[version]);
  if (version === 4 && type === 'slave') return 'manual';
  if (given && given !== 'none') return given;
  return settings.address(addressKeys(version), version) ? 'static' : given && 'manual';
}

function family(
  { name, type, settings }: InterfaceRequest,
  version: Version,
  method: string,
  more: string[],
): string[] {
  const keys = (...names: string[]) => [...names.map((key) => `ipv${version}${key}`), ...names];
  const plain = (names: string) => Object.fromEntries(names.split(' ').map((key) => [key, settings.text(keys(key))]));
  const onlyIn = (wanted: Version, names: string) => (version === wanted ? plain(names) : {});
  const own = (key: string) => (version === 4 ? keys(key) : [`ipv6${key}`]);
  const listed = [
    ...settings.addresses([`ipv${version}ipaddrs`, `ipv${version}addresses`, `ipv${version}addrs`], version),
    ...settings.addresses(['ipaddrs', 'addresses']).filter((address) => isAddress(address, version)),
  ];
  const address = settings.address(addressKeys(version), version) ?? (method === 'static' ? listed.shift() : undefined);
  if (method === 'static' && !address) settings.missing(version === 4 ? 'ipaddr' : 'ipv6ipaddr');
  const netmask = settings.mask(version === 4 ? keys('netmask', 'prefix') : own('netmask'), version);
  const options: Options = {
    ...onlyIn(6, 'autoconf privext dhcp'),
    hwaddress: settings.mac(keys('hwaddr', 'hwaddress', 'addr')),
    'vlan-raw-device':
      settings.device(['vlan-raw-device', 'vlan_raw_device', 'phys_dev']) ??
      (type === 'vlan' ? /^(.+)\.\d+$/.exec(name)?.[1] : undefined),
    address,
    netmask,
    broadcast: version === 4 ? settings.address(keys('broadcast'), 4) : undefined,
    metric: settings.int(own('metric')),
    gateway: settings.address(own('gateway'), version),
    ...onlyIn(4, 'pointopoint'),
    ...plain('scope'),
    ...onlyIn(4, 'hostname leasehours leasetime vendor client bootfile server dstaddr'),
    ...onlyIn(6, 'media'),
    mode: type === 'bond' ? undefined : settings.text(keys('mode')),
    ...plain('endpoint local ttl'),
    mtu: settings.int(keys('mtu')),
    ...onlyIn(4, 'unit options'),
    'bond-master': type === 'slave' ? (settings.device('master') ?? settings.missing('master')) : undefined,
    'dns-nameservers': settings.addresses(keys('dns', 'dns-nameservers')).join(' '),
    'dns-search': settings.words(keys('search', 'dns-search')).join(' '),
    ...plain(WIRELESS),
    ...onlyIn(6, 'accept_ra preferred-lifetime dad-attempts dad-interval'),
  };
  const head = `iface ${name} ${version === 4 ? 'inet' : 'inet6'}`;
  const indented = (lines: string[]) => lines.map((line) => `    ${line}`);
  return [
    `${head} ${method}`,
    ...indented([...entriesOf(options).map((entry) => entry.join(' ')), ...more]),
    // ifupdown takes one address in each stanza.
    ...listed.flatMap((extra) => [
      `${head} static`,
      ...indented([`address ${extra}`, ...(netmask && !extra.includes('/') ? [`netmask ${netmask}`] : [])]),
    ]),
  ];
}

function linkOptions({ type, settings }: InterfaceRequest): Options {
  const renamed = (options: Options, rename: (key: string) => string) =>
    Object.fromEntries(entriesOf(options).map(([key, value]) => [rename(key), value]));
  if (type === 'bridge') {
    const options = Object.fromEntries(BRIDGE_OPTIONS.map((key) => [key, settings.text(key)]));
    const stp = spell(settings.flag('stp'), 'on', 'off');
    return renamed({ ...options, stp, ports: members(settings, 'ports') }, (key) => `bridge_${key}`);
  }
  const bond = type === 'bond' ? { ...bondOptions(settings), slaves: members(settings, 'slaves') } : {};
  return {
    ...renamed(ethtoolOptions(settings), (key) => ETHTOOL_NAMES[key]!),
    ...renamed(bond, (key) => `bond-${key}`),
  };
}

function members(settings: Settings, key: string): string {
  return settings.words(key).join(' ') || settings.missing(key);
}
