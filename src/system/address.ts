// The forms that a `master` setting takes.
import { isIPv6 } from 'node:net';
import { BrineError } from './failure.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
  /** Set where the link runs inside a WebSocket. */
  readonly url?: URL;
}

/** Reads `host`, `host:port`, an IPv6 address, `[address]:port`, or a `ws://` or `wss://` URL. */
export function parseAddress(text: string, defaultPort: number): Address {
  const invalid = (why: string) => new BrineError('config.invalid', `the master '${text}' cannot be used: ${why}`);
  if (text.includes('://')) {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url?.protocol !== 'ws:' && url?.protocol !== 'wss:') throw invalid('a URL must be ws://HOST or wss://HOST');
    return {
      url,
      host: url.hostname.replace(/^\[|\]$/g, ''),
      port: Number(url.port || (url.protocol === 'ws:' ? 80 : 443)),
    };
  }
  const [, host = text, given] = isIPv6(text)
    ? []
    : (/^\[(.+)\](?::(\d+))?$/.exec(text) ?? /^(.+):(\d+)$/.exec(text) ?? []);
  const port = given === undefined ? defaultPort : Number(given);
  if (port < 1 || port > 65535) throw invalid('its port must be from 1 to 65535');
  if (!isIPv6(host) && !/^[^\s:/]+$/.test(host)) throw invalid('it must be a host name or an address');
  return { host, port };
}

export function formatAddress({ host, port, url }: Address): string {
  if (url) return `${url.protocol}//${url.host}${url.pathname}`;
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}
