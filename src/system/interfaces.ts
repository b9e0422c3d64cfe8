// Network interfaces and their addresses, on Linux.
import { networkInterfaces } from 'node:os';
import { queryProgram } from './programs.ts';
import { listSystemFolder, readSystemFile } from './read.ts';

export interface Address {
  readonly version: 4 | 6;
  readonly address: string;
  readonly prefixLength: number;
  readonly broadcast?: string | undefined;
  readonly scope?: string | undefined;
  readonly label?: string | undefined;
  readonly isSecondary?: boolean;
}

export interface NetworkInterface {
  readonly name: string;
  readonly parent?: string | undefined;
  readonly isUp: boolean;
  readonly hardwareAddress?: string | undefined;
  readonly addresses: readonly Address[];
}

/** With every detail, from `ip`. */
export function listInterfaces(): NetworkInterface[] {
  const listing = queryProgram(['ip', 'addr', 'show']);
  return listing === undefined ? fromKernel() : parseIpAddr(listing);
}

/** Names and addresses only. Node sees just the interfaces that have a carrier, so `ip` runs if there are others. */
export function listInterfacesQuickly(): NetworkInterface[] {
  const isIdle = (name: string) => /down|dormant/.test(readSystemFile(`/sys/class/net/${name}/operstate`) ?? '');
  return listSystemFolder('/sys/class/net').some(isIdle) ? listInterfaces() : fromKernel();
}

function fromKernel(): NetworkInterface[] {
  const running = Object.entries(networkInterfaces());
  const names = new Set([...listSystemFolder('/sys/class/net'), ...running.map(([label]) => label.split(':')[0]!)]);
  names.delete('bonding_masters');
  return Array.from(names, (name) => ({
    name,
    isUp: (Number(readSystemFile(`/sys/class/net/${name}/flags`) ?? 1) & 1) === 1,
    hardwareAddress: readSystemFile(`/sys/class/net/${name}/address`)?.trim() || undefined,
    addresses: running.flatMap(([label, entries = []]) =>
      (label.split(':')[0] === name ? entries : []).map(({ family, address, cidr }): Address => {
        return { version: family === 'IPv4' ? 4 : 6, address, prefixLength: Number(cidr?.split('/')[1]), label };
      }),
    ),
  }));
}

export function parseIpAddr(listing: string): NetworkInterface[] {
  return listing.split(/\n(?=\d)/).flatMap((block) => {
    const header = /^\d+:\s+([^\s@]+?)(?:@(\S+))?:\s+<(.*?)>/.exec(block);
    if (!header) return [];
    const addresses = Array.from(block.matchAll(/^\s+inet(6?) ([^\s/]+).*$/gm), ([line, six, address]): Address => {
      return {
        version: six ? 6 : 4,
        address: address!,
        prefixLength: Number(/\/(\d+)/.exec(line)?.[1] ?? (six ? 128 : 32)),
        broadcast: / brd (\S+)/.exec(line)?.[1],
        scope: / scope (\S+)/.exec(line)?.[1],
        label: six ? undefined : line.trim().split(' ').at(-1),
        isSecondary: line.includes(' secondary'),
      };
    });
    const hardwareAddress = /^\s+link\/\S+ (\S+)/m.exec(block)?.[1];
    return [
      { name: header[1]!, parent: header[2], isUp: header[3]!.split(',').includes('UP'), hardwareAddress, addresses },
    ];
  });
}

/** Without repeats, in numeric order. */
export function sortAddresses(addresses: Iterable<string>): string[] {
  const keyOf = (address: string) => {
    const [head = [], tail = []] = address.split('::').map((half) => half.split(/[.:]/).filter(Boolean));
    const gap = Array<string>(address.includes('::') ? 8 - head.length - tail.length : 0).fill('0');
    return [...head, ...gap, ...tail].map((part) => part.padStart(4, '0')).join('');
  };
  return [...new Set(addresses)].sort((left, right) => (keyOf(left) < keyOf(right) ? -1 : 1));
}
