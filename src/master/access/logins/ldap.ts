// Logins by an LDAP directory, with Salt's `auth.ldap.*` settings.
import { Client, type Entry, Filter, InvalidCredentialsError, NoSuchObjectError } from 'ldapts';
import { str } from '../../../lang/repr.ts';
import { type Dict, isTruthy } from '../../../lang/values.ts';
import { trustedAuthorities } from '../../../system/authorities.ts';
import { BrineError } from '../../../system/failure.ts';
import type { Backend } from './backend.ts';

const TIMEOUT_MS = 10_000;
const SCOPES = ['base', 'one', 'sub'] as const;

const DEFAULTS: Readonly<Record<string, string>> = {
  server: 'localhost',
  port: '389',
  scope: '2',
  groupou: 'Groups',
  accountattributename: 'memberUid',
  groupattribute: 'memberOf',
  groupclass: 'posixGroup',
  persontype: 'person',
};

class Directory {
  readonly client: Client;
  readonly #tls;

  constructor(private readonly opts: Dict) {
    const url =
      this.text('uri') || `${this.flag('tls') ? 'ldaps' : 'ldap'}://${this.text('server')}:${this.text('port')}`;
    const ca = trustedAuthorities(opts);
    this.#tls = { host: new URL(url).hostname, rejectUnauthorized: !this.flag('no_verify'), ...(ca && { ca }) };
    // With any TLS options, the library would speak TLS from the first byte.
    const tls = url.startsWith('ldaps:') && { tlsOptions: this.#tls };
    this.client = new Client({ url, timeout: TIMEOUT_MS, connectTimeout: TIMEOUT_MS, ...tls });
  }

  text(name: string): string {
    return str(this.opts.get(`auth.ldap.${name}`) ?? DEFAULTS[name] ?? '');
  }

  flag(name: string): boolean {
    return isTruthy(this.opts.get(`auth.ldap.${name}`));
  }

  /** The setting, with `{{ username }}` filled in. */
  filled(name: string, escapedUser: string): string {
    const template = this.text(name).split(/\{\{\s*username\s*\}\}/);
    if (template.some((part) => /\{[{%]/.test(part)) || this.text(name) === '')
      throw new BrineError('config.invalid', `auth.ldap.${name} must be set, with no template but {{ username }}`);
    return template.join(escapedUser);
  }

  async secure(): Promise<void> {
    if (this.flag('starttls')) await this.client.startTLS(this.#tls);
  }

  async search(
    base: string,
    filter: string,
    attributes = ['cn'],
    scope: (typeof SCOPES)[number] = 'sub',
  ): Promise<Entry[]> {
    try {
      return (await this.client.search(base, { filter, attributes, scope })).searchEntries;
    } catch (error) {
      if (error instanceof NoSuchObjectError) return [];
      throw error;
    }
  }
}

const inFilter = (text: string) => Filter.escape(text);
const inName = (text: string) => text.replace(/[\\,+"<>;=#]|^ | $/g, '\\$&');
const firstPart = (name: string) => /^[^=,]+=((?:\\.|[^,])*)/.exec(name)?.[1] ?? name;

function valuesOf(entry: Entry, attribute: string): string[] {
  const key = Object.keys(entry).find((each) => each.toLowerCase() === attribute.toLowerCase());
  return key === undefined ? [] : [entry[key]].flat().map(String);
}

async function groupsOf(directory: Directory, username: string): Promise<string[]> {
  const [account, membership] = [directory.text('accountattributename'), directory.text('groupattribute')];
  const [base, unit] = [directory.text('basedn'), directory.text('groupou')];
  const having = (attribute: string, value: string, kind: string) =>
    `(&(${attribute}=${inFilter(value)})(objectClass=${directory.text(kind)}))`;
  if (directory.flag('activedirectory')) {
    const [person] = await directory.search(base, having(account, username, 'persontype'));
    const groups = person ? await directory.search(base, having('member', person.dn, 'groupclass')) : [];
    return groups.flatMap((group) => valuesOf(group, 'cn'));
  }
  const attributes = ['cn', account, membership];
  if (directory.flag('freeipa')) {
    const filter = directory.filled('group_filter', inFilter(username));
    const hasUser = (group: Entry) =>
      [account, membership].some((each) => valuesOf(group, each).some((member) => firstPart(member) === username));
    const groups = await directory.search(directory.text('group_basedn'), filter, attributes);
    return groups.filter(hasUser).map(({ dn }) => firstPart(dn));
  }
  const found = await directory.search(
    unit ? `ou=${unit},${base}` : base,
    having(account, username, 'groupclass'),
    attributes,
  );
  // What is found is a group that lists the user, or the user's own entry that lists its groups.
  return found.flatMap((entry) =>
    firstPart(entry.dn) === username && valuesOf(entry, membership).length > 0
      ? valuesOf(entry, membership).map(firstPart)
      : valuesOf(entry, 'cn').slice(0, 1),
  );
}

export const ldap: Backend = async ({ username, password, opts }) => {
  const directory = new Directory(opts);
  const { client } = directory;
  if (directory.flag('auth_by_group_membership_only'))
    throw new BrineError(
      'unsupported',
      'auth.ldap.auth_by_group_membership_only is not supported: it checks no password',
    );
  const searches = directory.text('bindpw') !== '' || (directory.flag('anonymous') && directory.text('filter') !== '');
  const bindForSearch = () =>
    directory.flag('anonymous') ? client.bind('', '') : client.bind(directory.text('binddn'), directory.text('bindpw'));
  const findUser = async () => {
    if (!searches) return directory.filled('binddn', inName(username));
    await bindForSearch();
    const filter = directory.filled('filter', inFilter(username));
    const found = await directory.search(
      directory.text('basedn'),
      filter,
      ['cn'],
      SCOPES[Number(directory.text('scope'))],
    );
    return found.length === 1 ? found[0]?.dn : undefined;
  };
  const isRight = (name: string) =>
    client.bind(name, password).then(
      () => true,
      (error: unknown) => (error instanceof InvalidCredentialsError ? false : Promise.reject(error)),
    );
  try {
    await directory.secure();
    const name = await findUser();
    if (name === undefined || !(await isRight(name))) return undefined;
    if (searches) await bindForSearch();
    return await groupsOf(directory, username);
  } finally {
    await client.unbind().catch(() => {});
  }
};
