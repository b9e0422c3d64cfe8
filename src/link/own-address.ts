// Notices this host's addresses changing, which TCP does not: a connection from an address that is gone just falls silent.
import { createSocket } from 'node:dgram';
import type { Socket } from 'node:net';
import { networkInterfaces } from 'node:os';

const POLL_MS = 400;

const withoutZone = (address: string) => address.split('%', 1)[0]!;

function ownAddresses(): string[] | undefined {
  try {
    return Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address));
  } catch {
    // Some sandboxes forbid asking. Heartbeats still notice, a few seconds later.
    return undefined;
  }
}

/** The source that the kernel would now choose. Connecting a UDP socket sends nothing. */
function sourceFor(remote: string, port: number): Promise<string | undefined> {
  return new Promise((resolve) => {
    const probe = createSocket(remote.includes(':') ? 'udp6' : 'udp4');
    const finish = (source?: string) => {
      probe.close();
      resolve(source);
    };
    probe.once('error', () => finish());
    probe.connect(port, remote, (error?: Error) => finish(error ? undefined : probe.address().address));
  });
}

/** Returns the way to stop watching. */
export function watchSource({ localAddress, remoteAddress, remotePort }: Socket, onGone: (address: string) => void) {
  if (!localAddress || !remoteAddress || !remotePort || /^(127\.|::1$)/.test(localAddress)) return () => {};
  const timer = setInterval(async () => {
    // Listing interfaces is slow on a host with thousands, so it only confirms what the cheap probe suggests.
    if ((await sourceFor(remoteAddress, remotePort)) === localAddress) return;
    if (ownAddresses()?.includes(withoutZone(localAddress)) === false) onGone(localAddress);
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}

const watchers = new Set<() => void>();
let stopPolling = () => {};

/** Returns the way to stop watching. All links of a process share one poll. */
export function watchForNewAddress(onNew: () => void): () => void {
  if (watchers.size === 0) stopPolling = pollForNewAddress(() => watchers.forEach((watcher) => watcher()));
  watchers.add(onNew);
  return () => watchers.delete(onNew) && watchers.size === 0 && stopPolling();
}

function pollForNewAddress(onNew: () => void): () => void {
  let known = ownAddresses() ?? [];
  const timer = setInterval(() => {
    const present = ownAddresses() ?? [];
    // Containers bring link-local addresses all day long.
    if (present.some((address) => !known.includes(address) && !address.startsWith('fe80:'))) onNew();
    known = present;
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}
