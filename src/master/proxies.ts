// Which balancers are believed when they say whose connection they carry.
import { BlockList, isIP } from 'node:net';
import { setting } from '../config/settings.ts';
import type { Dict } from '../lang/values.ts';

export function plainAddress(address: string | undefined): string {
  return address?.replace(/^::ffff:(?=\d+\.)/, '') ?? 'an unknown address';
}

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

export class Proxies {
  readonly #trusted = new BlockList();
  readonly #takesHeaders: boolean;

  constructor(opts: Dict) {
    this.#takesHeaders = setting(opts, 'proxy_protocol');
    for (const network of setting(opts, 'trusted_proxies')) {
      const [address = '', bits] = network.split('/');
      if (bits === undefined) this.#trusted.addAddress(address, familyOf(address));
      else this.#trusted.addSubnet(address, Number(bits), familyOf(address));
    }
  }

  /** Why a PROXY header from there is not taken, if it is not. */
  objectionToHeader(from: string): string | undefined {
    if (!this.#takesHeaders) return "it sent a PROXY header, and 'proxy_protocol' is off";
    if (this.#trusted.rules.length === 0 || this.#isTrusted(from)) return undefined;
    return "it sent a PROXY header, and is not in 'trusted_proxies'";
  }

  /** Each proxy adds its client at the end of X-Forwarded-For; whatever an untrusted one says may be made up. */
  clientOf(from: string, forwardedFor: string): string {
    const claims = forwardedFor.split(',').map((each) => plainAddress(each.trim()));
    let client = from;
    while (this.#isTrusted(client) && isIP(claims.at(-1) ?? '')) client = claims.pop()!;
    return client;
  }

  #isTrusted(address: string): boolean {
    return isIP(address) !== 0 && this.#trusted.check(address, familyOf(address));
  }
}
