// Settings below the address layer, which every format takes under the same names.
import type { Settings } from './settings.ts';

const BOND_MODES = ['balance-rr', 'active-backup', 'balance-xor', 'broadcast', '802.3ad', 'balance-tlb', 'balance-alb'];
const HASH_POLICIES = ['layer2', 'layer2+3', 'layer3+4', 'encap2+3', 'encap3+4', 'vlan+srcmac'];
export const OFFLOADS = ['rx', 'tx', 'sg', 'tso', 'ufo', 'gso', 'gro', 'lro'];

export type Options = Record<string, string | number | undefined>;

/** The options that are set, in order. */
export function entriesOf(options: Options): [string, string][] {
  return Object.entries(options).flatMap(([key, value]) =>
    value === undefined || value === '' ? [] : [[key, String(value)]],
  );
}

export function spell(flag: boolean | undefined, yes: string, no: string): string | undefined {
  return flag === undefined ? undefined : flag ? yes : no;
}

/** Under the names of the kernel's bonding driver. */
export function bondOptions(settings: Settings): Options {
  const given = settings.choice('mode', [...BOND_MODES, ...BOND_MODES.map((_, index) => String(index))]);
  const mode = /^\d$/.test(given ?? settings.missing('mode')) ? Number(given) : BOND_MODES.indexOf(given!);
  const targets = settings.addresses('arp_ip_target', 4);
  // A bond without either kind of monitoring never notices a dead link.
  const miimon = settings.int('miimon') ?? (targets.length > 0 ? undefined : 100);
  const rate = settings.choice('lacp_rate', ['slow', 'fast', '0', '1']);
  return {
    mode,
    miimon,
    downdelay: settings.int('downdelay') ?? (miimon && miimon * 2),
    updelay: settings.int('updelay'),
    use_carrier: spell(settings.flag('use_carrier'), '1', '0'),
    arp_interval: settings.int('arp_interval') ?? (targets.length > 0 ? 250 : undefined),
    arp_ip_target: targets.join(','),
    lacp_rate: rate && Number(rate === 'fast' || rate === '1'),
    ad_select: settings.int('ad_select'),
    xmit_hash_policy: settings.choice(['hashing-algorithm', 'xmit_hash_policy'], HASH_POLICIES),
    primary: settings.device('primary'),
  };
}

/** Under the names of `ethtool`. */
export function ethtoolOptions(settings: Settings): Options {
  const onOrOff = (key: string) => spell(settings.flag(key), 'on', 'off');
  return {
    autoneg: onOrOff('autoneg'),
    duplex: settings.choice('duplex', ['full', 'half']),
    speed: settings.int('speed'),
    ...Object.fromEntries(OFFLOADS.map((key) => [key, onOrOff(key)])),
  };
}
