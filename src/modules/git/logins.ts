// Keeps the logins of URLs out of the command lines of git and of the programs that git starts.
//
// Salt stores a login in the URL of the remote, and people rely on that when they run git by hand. So git is given
// an alias in place of the login, a rule that drops either from a URL before it connects, and a credential helper.
// Where git has stored the alias, the login is put in its place afterwards.
import { randomBytes } from 'node:crypto';
import { shellQuote } from '../../lang/shlex.ts';
import { takeLogin } from '../../git/url.ts';
import { BrineError } from '../../system/failure.ts';

const WITH_LOGIN = /^(https?:\/\/)([^/\s]*)@([^/\s]+)(\S*)$/;

interface Entry {
  readonly scheme: string;
  /** As it is written in the URL. */
  readonly login: string;
  readonly alias: string;
  readonly host: string;
  readonly path: string;
}

const escaped = (text: string) => text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');
const section = (kind: string, name: string, ...settings: (readonly [string, string])[]) =>
  `[${kind} "${escaped(name)}"]\n${settings.map(([key, value]) => `${key} = "${escaped(value)}"\n`).join('')}`;

export class Logins {
  readonly #entries: Entry[] = [];
  #overrides = '';
  #repository: string | undefined;

  get isEmpty(): boolean {
    return this.#entries.length === 0;
  }

  /** The word as others may see it. Of two logins for one address, the first is used. */
  mask(word: string): string {
    const [, scheme = '', login, host = '', path = ''] = WITH_LOGIN.exec(word) ?? [];
    if (login === undefined) return word;
    // The semicolon makes git store the URL in quotes, so that any login fits in its place.
    const alias = `login;${randomBytes(8).toString('hex')}`;
    this.#entries.push({ scheme, login, alias, host, path });
    return `${scheme}${alias}@${host}${path}`;
  }

  /** git passes these URLs to its own commands for submodules, before any rule applies. Only that repository sees the aliases. */
  override(repository: string, key: string, masked: string): void {
    const [, kind = '', name = '', variable = ''] = /^(\w+)\.(.*)\.(\w+)$/s.exec(key) ?? [];
    this.#repository = repository;
    this.#overrides += section(kind, name, [variable, masked]);
  }

  /** `config` is for git to include, and `restore` is a script for sed. */
  files(folder: string): Record<string, string> {
    const entries = this.#entries;
    const helper = (index: number) =>
      ['helper', `!f() { test "$1" != get || cat ${shellQuote(`${folder}/login${index}`)}; }; f`] as const;
    const address = ({ scheme, host, path }: Entry) => scheme + host + path.replace(/\/+$/, '');
    const config = [
      ...entries.map(({ scheme, login, alias, host }) =>
        section(
          'url',
          scheme + host,
          ...[login, alias].map((each) => ['insteadOf', `${scheme}${each}@${host}`] as const),
        ),
      ),
      // A password overrules the user's own helpers. A name alone is what they are asked about.
      ...entries
        .toReversed()
        .map((each) =>
          section(
            'credential',
            address(each),
            each.login.includes(':') ? ['helper', ''] : ['username', read(each).user],
          ),
        ),
      ...entries.map((each, index) => section('credential', address(each), helper(index))),
      // For submodules and redirects on the same server.
      ...entries.map((each, index) => section('credential', each.scheme + each.host, helper(index))),
      this.#repository === undefined
        ? ''
        : section('includeIf', `gitdir:${this.#repository.replace(/[*?[\\]/g, '\\$&')}`, ['path', 'overrides']),
    ];
    const answers = entries
      .map(read)
      .map(({ user, password }, index) => [`login${index}`, `username=${user}\npassword=${password}\n`] as const);
    const restore = entries.map(({ login, alias }) => `s/${alias}/${escaped(login).replace(/[&\\]/g, '\\$&')}/g\n`);
    return {
      config: config.join(''),
      overrides: this.#overrides,
      restore: restore.join(''),
      ...Object.fromEntries(answers),
    };
  }
}

function read({ login, host }: Entry): { user: string; password: string } {
  const { user = '', password = '' } = takeLogin(`https://${login}@${host}/`).login ?? {};
  if (!/[\r\n\0]/.test(user + password)) return { user, password };
  throw new BrineError('argument.invalid', `the login for ${host} has a line break or a NUL in it`);
}
