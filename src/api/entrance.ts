// Who a request is from: its address, its token, and whether a page of another site made it.
import type { IncomingMessage } from 'node:http';
import { parse, serialize } from 'cookie';
import type { FastifyRequest } from 'fastify';
import ipaddr from 'ipaddr.js';
import type { Credentials } from '../client/control-api.ts';
import { str } from '../lang/repr.ts';
import { asList, Dict } from '../lang/values.ts';
import type { Caller, Doorman } from '../master/access/doorman.ts';
import { foldName } from '../master/access/grants.ts';
import { plainAddress, Proxies } from '../master/proxies.ts';
import type { Services } from '../master/services.ts';
import { BrineError } from '../system/failure.ts';
import { hasSlightBody } from './bodies.ts';
import { HttpProblem } from './problems.ts';
import type { ApiSettings } from './settings.ts';
import type { StrangersBudget } from './strangers.ts';

const COOKIE = 'session_id';

function isWithin(address: string, network: string): boolean {
  if (network === '*' || network === address) return true;
  if (!ipaddr.isValid(address) || !ipaddr.isValidCIDR(network)) return false;
  const [parsed, range] = [ipaddr.parse(address), ipaddr.parseCIDR(network)];
  return parsed.kind() === range[0].kind() && parsed.match(range);
}

export class Entrance {
  readonly services: Services;
  readonly #proxies: Proxies;

  constructor(
    readonly doorman: Doorman,
    readonly settings: ApiSettings,
    private readonly budget: StrangersBudget,
  ) {
    this.services = doorman.services;
    this.#proxies = new Proxies(doorman.services.config.opts);
  }

  addressOf({ socket, headers }: IncomingMessage): string {
    return this.#proxies.clientOf(plainAddress(socket.remoteAddress), String(headers['x-forwarded-for'] ?? ''));
  }

  requireAuthorizedAddress(request: IncomingMessage): void {
    const [allowed, address] = [this.settings.authorized_ips, this.addressOf(request)];
    if (allowed.length > 0 && !allowed.some((network) => isWithin(address, network)))
      throw new HttpProblem(403, `${address} is not in authorized_ips`, 'permission.denied');
  }

  /** `read` works on the body. On an open route, that comes before any login is checked. */
  async metered<T>(request: FastifyRequest, read: (isStrangers: boolean) => T): Promise<T> {
    const { raw, routeOptions } = request;
    if (routeOptions.config.entry !== 'open' || hasSlightBody(request) || (await this.#hasToken(raw)))
      return read(false);
    return this.budget.spend(raw, this.addressOf(raw), () => read(true));
  }

  /** Browsers say where a request comes from. Other clients hold no cookie that they did not ask for. */
  requireOwnSite({ headers: { origin, host, 'sec-fetch-site': site } }: IncomingMessage): void {
    const isOwn = site
      ? site === 'same-origin' || site === 'none'
      : origin === undefined || origin.replace(/^\w+:\/\//, '') === host;
    if (!isOwn && !(origin && this.settings.cors_origin.includes(origin)))
      throw new HttpProblem(
        403,
        'a page of another site may not log in or use the session cookie',
        'permission.denied',
      );
  }

  /** `inUrl` is for the routes whose browser clients cannot set a header. */
  tokenOf(request: IncomingMessage, inUrl?: string): string {
    const { authorization = '', 'x-auth-token': header, cookie = '' } = request.headers;
    const given = /^Bearer +(.+)/i.exec(authorization)?.[1] ?? (header ? String(header) : inUrl);
    if (given) return given;
    const kept = parse(cookie)[COOKIE];
    if (!kept) throw new BrineError('login.failed', 'log in first, or give a token');
    this.requireOwnSite(request);
    return kept;
  }

  async byToken(request: IncomingMessage, token: string): Promise<Caller> {
    const caller = await this.doorman.byToken(token, this.addressOf(request));
    this.#requireUsersAddress(request, caller.permissions.user.name);
    return this.#admitted(request, caller);
  }

  async byPassword(request: IncomingMessage, credentials: Credentials): Promise<Caller> {
    this.#requireUsersAddress(request, credentials.username);
    return this.#admitted(request, await this.doorman.byPassword(credentials, this.addressOf(request)));
  }

  async logIn(request: IncomingMessage, credentials: Credentials): ReturnType<Doorman['logIn']> {
    this.#requireUsersAddress(request, credentials.username);
    return this.#admitted(request, await this.doorman.logIn(credentials, this.addressOf(request)));
  }

  /** An empty token clears the cookie. */
  cookieFor({ headers }: IncomingMessage, token: string, expiresAt: number | null = null): string {
    const secure = !this.settings.disable_ssl || headers['x-forwarded-proto'] === 'https';
    const seconds = token === '' ? 0 : expiresAt && Math.floor((expiresAt - this.services.store.now()) / 1000);
    return serialize(COOKIE, token, {
      path: '/',
      httpOnly: true,
      sameSite: 'strict',
      secure,
      ...(seconds !== null && { maxAge: seconds }),
    });
  }

  async #hasToken(request: IncomingMessage): Promise<boolean> {
    try {
      await this.byToken(request, this.tokenOf(request));
      return true;
    } catch (error) {
      if (error instanceof BrineError) return false;
      throw error;
    }
  }

  #admitted<T>(request: IncomingMessage, caller: T): T {
    this.budget.refund(request);
    return caller;
  }

  #requireUsersAddress(request: IncomingMessage, name: string): void {
    const users = this.settings.api_acl.get('users');
    if (!(users instanceof Dict) || users.size === 0) return;
    const address = this.addressOf(request);
    const own = users.get(name) ?? [...users].find(([key]) => foldName(str(key)) === foldName(name))?.[1];
    if (!asList(own ?? users.get('*')).some((network) => isWithin(address, str(network))))
      throw new BrineError('login.failed', `api_acl does not let this user in from ${address}`);
  }
}
