// Runs git as a user, with keys or a password, and never waits for a prompt.
import { join, resolve } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { p, Param } from '../../contract/params.ts';
import { shellQuote } from '../../lang/shlex.ts';
import { expandHome } from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';
import { hasLogin, hideLogins } from '../../system/logins.ts';
import { diagnose, type Symptoms } from '../../system/tools.ts';
import { withPrivateFiles } from '../cmd/private-folder.ts';
import { type CommandResult, runCommand } from '../cmd/run.ts';
import { parseSource, requireSource } from '../cp/sources.ts';
import { isInside, realPath, statOf } from '../file/paths.ts';
import { Logins } from './logins.ts';

/** A URL, a revision or a name, which git must not take for an option. */
export const word = new Param(
  'text that does not start with a dash',
  (value) => /^[^-].*$/.exec(p.text.read(value) ?? '')?.[0],
);

export const userParams = { user: p.text.optional(), password: p.notNeeded, output_encoding: p.text.optional() };
export const loginParams = {
  identity: p.textList.default([]),
  https_user: p.text.optional(),
  https_pass: p.text.optional(),
};

export interface Access {
  readonly user?: string | undefined;
  readonly output_encoding?: string | undefined;
  readonly identity?: readonly string[];
  readonly https_user?: string | undefined;
  readonly https_pass?: string | undefined;
}

const SYMPTOMS: Symptoms = [
  ['permission.denied', /Authentication failed|could not read Username|Host key verification failed|dubious ownership/],
  ['source.not_found', /does not appear to be a git repository|epository.* (not found|does not exist)/],
  ['source.unreachable', /Could not resolve host|Connection (refused|timed out)|unable to access|early EOF/],
];

const DIALLING = /^(clone|fetch|pull|push|ls-remote|submodule)$/;
const isServed = (key: string) => key.startsWith('salt://');

/** Salt stores the login in the remote's URL, and existing clones have it there. */
export function withLogin(url: string, { https_user, https_pass }: Access): string {
  if (https_user === undefined) return url;
  if (!url.startsWith('https://')) throw new BrineError('argument.invalid', 'https_user needs an https:// URL');
  const login = [https_user, ...(https_pass === undefined ? [] : [https_pass])].map(encodeURIComponent).join(':');
  return url.replace(/^https:\/\/([^/]*@)?/, () => `https://${login}@`);
}

export class Git {
  readonly cwd: string;

  constructor(
    private readonly context: Context,
    cwd: string,
    private readonly access: Access,
  ) {
    const { user } = access;
    this.cwd = expandHome(user ? cwd.replace(/^~(?=\/|$)/, () => `~${user}`) : cwd);
  }

  at(cwd: string): Git {
    return new Git(this.context, cwd, this.access);
  }

  /** The output, or an error that quotes git. */
  async run(...words: string[]): Promise<string> {
    return this.#outputOf(words, await this.#start(words));
  }

  /** Undefined for status 1, which is git's "no" or "not there". */
  async ask(...words: string[]): Promise<string | undefined> {
    const result = await this.#start(words);
    return result.retcode === 1 ? undefined : this.#outputOf(words, result);
  }

  async lines(...words: string[]): Promise<string[]> {
    return ((await this.ask(...words)) ?? '').split('\n').filter(Boolean);
  }

  commit(revision: string): Promise<string | undefined> {
    return this.ask('rev-parse', '--quiet', '--verify', `${revision}^{commit}`);
  }

  branch(): Promise<string | undefined> {
    return this.ask('symbolic-ref', '--quiet', '--short', 'HEAD');
  }

  /** Full names and ids, from `ls-remote` or `show-ref`. */
  async refs(...words: string[]): Promise<Map<string, string>> {
    const lines = words[0] === 'show-ref' ? await this.lines(...words) : (await this.run(...words)).split('\n');
    return new Map(lines.filter(Boolean).map((line) => line.split(/\s+/).reverse() as [string, string]));
  }

  #outputOf([action]: readonly string[], { retcode, stdout, stderr }: CommandResult): string {
    if (retcode === 0) return stdout;
    const code = diagnose({ program: 'git', status: retcode ?? 1, stdout: '', stderr }, SYMPTOMS) ?? 'function.failed';
    throw new BrineError(code, hideLogins(`git ${action} failed in ${this.cwd}: ${stderr || stdout}`));
  }

  /** Runs a command that writes its last word, which may be a URL with a login, into the configuration. */
  async store(scope: string, ...words: string[]): Promise<void> {
    const logins = new Logins();
    const masked = [...words.slice(0, -1), logins.mask(words.at(-1)!)];
    await this.#withFiles(logins, {}, async (folder) => {
      this.#outputOf(words, await this.#spawn(masked));
      if (folder) await this.#restore(folder, ['config', scope, '--edit']);
    });
  }

  async #start(words: readonly string[]): Promise<CommandResult> {
    const operands = words.includes('--') ? words.indexOf('--') : words.length;
    const action = words.slice(0, operands).find((each) => DIALLING.test(each));
    if (!action) return this.#spawn(words);
    const logins = new Logins();
    // `submodule add` writes its URL into .gitmodules, where nothing would replace the alias.
    const masked = words.map((each, index) => (index > operands && action !== 'submodule' ? logins.mask(each) : each));
    const mayStoreAlias = action === 'submodule' || (action !== 'ls-remote' && !logins.isEmpty);
    if (action !== 'clone') await this.#addStoredLogins(logins, action, words.slice(operands + 1));
    const identity = this.access.identity ?? [];
    return this.#withFiles(logins, await this.#fetchKeys(identity), async (folder) => {
      const keys = identity.map((key, index) => (isServed(key) ? `${folder}/key${index}` : expandHome(key)));
      const ssh = ['ssh', '-oBatchMode=yes', '-oIdentitiesOnly=yes', ...keys.flatMap((key) => ['-i', key])];
      const env = { ...(keys.length > 0 && { GIT_SSH_COMMAND: ssh.map(shellQuote).join(' ') }) };
      if (logins.isEmpty) return this.#spawn(words, env);
      const result = await this.#spawn(['-c', `include.path=${folder}/config`, ...masked], env);
      if (mayStoreAlias) {
        const repository = action === 'clone' ? this.at(resolve(this.cwd, words.at(-1)!)) : this;
        // A command that has failed may have left no repository, and has the better message.
        await repository.#restoreEverywhere(folder!).catch((error: unknown) => {
          if (result.retcode === 0) throw error;
        });
      }
      return result;
    });
  }

  /** Only of the remote that the command names, if it names one: another's login may be for the same address. */
  async #addStoredLogins(logins: Logins, action: string, operands: readonly string[]): Promise<void> {
    const kinds = action === 'push' ? '(push)?url' : 'url';
    const named = action === 'submodule' ? undefined : operands[0];
    const isOwn = (key: string) => key.startsWith(`remote.${named ?? 'origin'}.`);
    const rank = (key: string) => Number(!isOwn(key)) * 2 + Number(!key.endsWith('.pushurl'));
    const stored = (await this.#settings(`^(remote|submodule)\\..*\\.${kinds}$`))
      .filter(({ key, value }) => hasLogin(value) && (!named || isOwn(key) || key.startsWith('submodule.')))
      .sort((one, other) => rank(one.key) - rank(other.key));
    const repository =
      action === 'submodule' && stored.length > 0 ? await this.run('rev-parse', '--absolute-git-dir') : undefined;
    for (const { key, value } of stored) {
      const masked = logins.mask(value);
      if (repository) logins.override(repository, key, masked);
    }
  }

  async #settings(pattern: string, ...options: string[]): Promise<{ key: string; value: string }[]> {
    const { stdout } = await this.#spawn(['config', ...options, '--null', '--get-regexp', pattern]);
    return Array.from(stdout.matchAll(/([^\0\n]*)\n([^\0]*)\0/g), ([, key = '', value = '']) => ({ key, value }));
  }

  /** `submodule foreach` would stop at a submodule that .gitmodules does not list. */
  async #restoreEverywhere(folder: string): Promise<void> {
    await this.#restore(folder, ['config', '--local', '--edit']);
    const top = (await this.#spawn(['rev-parse', '--show-toplevel'])).stdout;
    if (!top || !statOf(join(top, '.gitmodules'))) return;
    for (const { value } of await this.#settings('^submodule\\..*\\.path$', `--file=${top}/.gitmodules`)) {
      const path = statOf(join(top, value, '.git')) && realPath(join(top, value));
      if (path && path !== top && isInside(path, top)) await this.at(path).#restoreEverywhere(folder);
    }
  }

  /** As git's editor, sed finds the right file and has only the user's rights. */
  async #restore(folder: string, words: readonly string[]): Promise<void> {
    this.#outputOf(words, await this.#spawn(words, { GIT_EDITOR: `sed -i -f ${shellQuote(`${folder}/restore`)}` }));
  }

  async #fetchKeys(identity: readonly string[]): Promise<Record<string, Buffer>> {
    const keys: Record<string, Buffer> = {};
    for (const [index, key] of identity.entries()) {
      if (!isServed(key)) continue;
      keys[`key${index}`] = await (await requireSource(this.context, parseSource(key, this.context.saltenv))).read();
    }
    return keys;
  }

  /** `work` gets no folder if there are no secrets. */
  #withFiles<T>(logins: Logins, keys: Record<string, Buffer>, work: (folder?: string) => Promise<T>): Promise<T> {
    if (logins.isEmpty && Object.keys(keys).length === 0) return work();
    const user = this.access.user ?? this.context.runas;
    return withPrivateFiles(user, (folder) => ({ ...keys, ...logins.files(folder) }), work);
  }

  #spawn(words: readonly string[], env: Readonly<Record<string, string>> = {}): Promise<CommandResult> {
    return runCommand(this.context, ['git', ...words], {
      cwd: this.cwd,
      runas: this.access.user,
      env: { GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C', ...env },
      output_encoding: this.access.output_encoding,
      output_loglevel: 'quiet',
    });
  }
}
