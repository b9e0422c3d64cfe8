// Opens a TLS connection to one master address.
import { connect as connectTcp, isIP, isIPv6 } from 'node:net';
import { connect as connectTls, type TLSSocket } from 'node:tls';
import { errorCode } from '../system/failure.ts';
import { tlsOptions } from './identity.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

const ATTEMPT_MS = 3000;

/** Reads `host`, `host:port`, an IPv6 address, or `[address]:port`. */
export function parseAddress(text: string, defaultPort: number): Address {
  const [, host = text, port] = isIPv6(text)
    ? []
    : (/^\[(.+)\](?::(\d+))?$/.exec(text) ?? /^(.+):(\d+)$/.exec(text) ?? []);
  return { host, port: port === undefined ? defaultPort : Number(port) };
}

export function formatAddress({ host, port }: Address): string {
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}

/** The name is looked up afresh and its addresses are raced. An error says which step failed. */
export function dial(address: Address, identity: string, localAddress?: string): Promise<TLSSocket> {
  return new Promise((resolve, reject) => {
    let step = isIP(address.host) ? 'connecting' : 'looking up the name';
    const tcp = connectTcp({
      ...address,
      autoSelectFamily: true,
      noDelay: true,
      ...(localAddress && { localAddress }),
    });
    const fail = (why: string) => {
      clearTimeout(timer);
      tcp.destroy();
      reject(new Error(`${step} failed (${why})`));
    };
    const onError = (error: Error) => fail(errorCode(error) ?? error.message);
    const timer = setTimeout(() => fail(`no answer in ${ATTEMPT_MS / 1000} s`), ATTEMPT_MS);
    tcp.on('error', onError).once('lookup', (error) => error ?? (step = 'connecting'));
    tcp.once('connect', () => {
      step = 'the TLS handshake';
      const tls = connectTls({ ...tlsOptions(identity), socket: tcp }, () => {
        clearTimeout(timer);
        resolve(tls);
      }).on('error', onError);
    });
  });
}
