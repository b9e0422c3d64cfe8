// Turns passwords and tokens into permissions.
import type { Control, Credentials } from '../../client/control-api.ts';
import { setting } from '../../config/settings.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { decodeValue, encodeValue } from '../../link/codec.ts';
import { addToken, API_TOKEN, endSession, findToken, newToken, type TokenRow } from '../../store/tokens.ts';
import { BrineError, messageOf } from '../../system/failure.ts';
import type { Services } from '../services.ts';
import { Attempts } from './attempts.ts';
import { itemsFor, readGrants } from './grants.ts';
import { guardedControl } from './guard.ts';
import { type Backend, isSameSecret } from './logins/backend.ts';
import { Permissions } from './permissions.ts';

export const BACKENDS: Readonly<Record<string, () => Promise<Backend>>> = {
  file: async () => (await import('./logins/file.ts')).file,
  ldap: async () => (await import('./logins/ldap.ts')).ldap,
  pam: async () => (await import('./logins/pam.ts')).pam,
  sharedsecret:
    async () =>
    async ({ password, opts }) =>
      isSameSecret(password, setting(opts, 'sharedsecret') ?? '') ? [] : undefined,
};

const MAX_NAME_LENGTH = 200;
const MAX_PASSWORD_LENGTH = 1024;

/** Someone who has been let in, for one request or connection. */
export interface Caller {
  readonly permissions: Permissions;
  readonly control: Control;
  /** Of the token that the caller came with or was given. */
  readonly validity?: Pick<TokenRow, 'created_at' | 'expires_at'>;
}

export class Doorman {
  readonly #attempts = new Attempts();
  readonly #sections = new Map<string, Dict>();

  /** Throws for permissions that cannot be read, so that a slip stops the master and does not lock a user out later. */
  constructor(
    readonly services: Services,
    private readonly control: Control,
  ) {
    const { opts } = services.config;
    const check = (place: string, section: Value): Dict => {
      if (!(section instanceof Dict)) throw new BrineError('config.invalid', `${place} must be a dict of users`);
      for (const [user, items] of section)
        if (!str(user).startsWith('^')) readGrants(asList(items), setting(opts, 'nodegroups'), `${place}:${str(user)}`);
      return section;
    };
    check('publisher_acl', setting(opts, 'publisher_acl'));
    for (const [key, section] of setting(opts, 'external_auth')) {
      const name = str(key);
      if (!Object.hasOwn(BACKENDS, name))
        throw new BrineError(
          'unsupported',
          `external_auth:${name} is not supported; there are ${Object.keys(BACKENDS).join(', ')}`,
        );
      this.#sections.set(name, check(`external_auth:${name}`, section));
    }
  }

  get backends(): string[] {
    return [...this.#sections.keys()];
  }

  /** For one request: no token is made. */
  async byPassword(credentials: Credentials, from: string): Promise<Caller> {
    return this.#ofLogin(credentials.eauth, credentials.username, await this.#verify(credentials, from), from);
  }

  async logIn(credentials: Credentials, from: string): Promise<Required<Caller> & { token: string }> {
    const { store, config } = this.services;
    const [{ eauth: backend, username: name }, token] = [credentials, newToken()];
    const groups = await this.#verify(credentials, from);
    const session = { backend, name, detail: encodeValue(groups), ttlMs: setting(config.opts, 'token_expire') * 1000 };
    const validity = await store.write((transaction) => addToken(transaction, token, session));
    return { ...this.#ofLogin(backend, name, groups, from), token, validity };
  }

  logOut(token: string): Promise<void> {
    return this.services.store.write((transaction) => endSession(transaction, token));
  }

  /** A session has the permissions that the settings give its user now. */
  async byToken(token: string, from: string): Promise<Caller> {
    const { store } = this.services;
    const row = await findToken(store.db, store.now(), token);
    if (!row) throw new BrineError('login.failed', 'the token is unknown, revoked or expired');
    const detail = asList(decodeValue(row.detail));
    const caller =
      row.backend === API_TOKEN
        ? this.admit(API_TOKEN, row.name, detail, from)
        : this.#ofLogin(row.backend, row.name, detail.map(str), from);
    return { ...caller, validity: row };
  }

  /** For a user whom something else has vouched for. */
  admit(backend: string, name: string, items: readonly Value[], from: string): Caller {
    if (items.length === 0) throw new BrineError('login.failed', `${name} has no permissions`);
    const { store, config } = this.services;
    const grants = readGrants(items, setting(config.opts, 'nodegroups'), name);
    const permissions = new Permissions(store.db, { backend, name, items, grants });
    return { permissions, control: guardedControl(this.services, this.control, permissions, from) };
  }

  #itemsOf(backend: string, name: string, groups: readonly string[]): Value[] {
    const isPermissive = setting(this.services.config.opts, 'permissive_acl');
    return itemsFor(this.#sections.get(backend) ?? new Dict(), name, groups, isPermissive);
  }

  #ofLogin(backend: string, name: string, groups: readonly string[], from: string): Caller {
    return this.admit(backend, name, this.#itemsOf(backend, name, groups), from);
  }

  /** Returns the user's groups. The log says why a login failed; the caller is not told which names exist. */
  async #verify({ eauth, username, password }: Credentials, from: string): Promise<string[]> {
    const { config, log } = this.services;
    const about = `The ${eauth.slice(0, 50)} login of ${username.slice(0, MAX_NAME_LENGTH)} from ${from}`;
    const refuse = (why: string) => void log.warning(`${about} was refused: ${why}`);
    const check = async () => {
      const section = this.#sections.get(eauth);
      if (!section) return refuse('external_auth has no such backend');
      // To a directory, an empty password asks for an anonymous login, which succeeds.
      if (password === '' || password.length > MAX_PASSWORD_LENGTH) return refuse('the password is empty or too long');
      if (username.length > MAX_NAME_LENGTH || /^$|^\s|\s$|\p{C}/u.test(username))
        return refuse('that cannot be a name');
      const backend = await BACKENDS[eauth]!();
      const groups = await backend({ username, password, section, opts: config.opts }).catch((error: unknown) => {
        log.error(`${about} could not be checked: ${messageOf(error)}`);
        throw new BrineError('login.unavailable', `the ${eauth} backend could not check the login`);
      });
      if (!groups) return refuse('the name or the password is wrong');
      return this.#itemsOf(eauth, username, groups).length > 0
        ? groups
        : refuse('external_auth gives it no permissions');
    };
    const groups = await this.#attempts.make(username.slice(0, MAX_NAME_LENGTH), from, check);
    if (groups) return groups;
    throw new BrineError('login.failed', 'the name or password is wrong, or the user has no permissions');
  }
}
