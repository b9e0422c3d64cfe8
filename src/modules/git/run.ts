// Runs git as a user, with keys or a password, and never waits for a prompt.
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { p, Param } from '../../contract/params.ts';
import { shellQuote } from '../../lang/shlex.ts';
import { expandHome } from '../../system/accounts.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { diagnose, type Symptoms } from '../../system/tools.ts';
import { userNamed } from '../cmd/environment.ts';
import { type CommandResult, runCommand } from '../cmd/run.ts';
import { parseSource, requireSource } from '../cp/sources.ts';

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

export const hideLogins = (text: string) => text.replace(/(https?:\/\/)[^/\s]*@/g, '$1<redacted>@');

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

  async #start(words: readonly string[]): Promise<CommandResult> {
    const { user, output_encoding, identity = [] } = this.access;
    const dials = words.some((each) => /^(clone|fetch|pull|push|ls-remote|submodule)$/.test(each));
    const folder =
      dials && identity.some((key) => key.startsWith('salt://'))
        ? mkdtempSync(join(tmpdir(), 'brine-git-'))
        : undefined;
    try {
      const keys = dials ? await Promise.all(identity.map((key, index) => this.#keyFile(key, folder, index))) : [];
      const ssh = ['ssh', '-oBatchMode=yes', '-oIdentitiesOnly=yes', ...keys.flatMap((key) => ['-i', key])];
      const env = {
        GIT_TERMINAL_PROMPT: '0',
        LC_ALL: 'C',
        ...(keys.length > 0 && { GIT_SSH_COMMAND: ssh.map(shellQuote).join(' ') }),
      };
      if (folder && this.#owner) chownSync(folder, this.#owner.uid, this.#owner.gid);
      return await runCommand(this.context, ['git', ...words], {
        cwd: this.cwd,
        runas: user,
        env,
        output_encoding,
        output_loglevel: 'quiet',
      });
    } finally {
      if (folder) rmSync(folder, { recursive: true, force: true });
    }
  }

  get #owner() {
    const name = this.access.user ?? this.context.runas;
    return name === undefined ? undefined : userNamed(name);
  }

  async #keyFile(key: string, folder: string | undefined, index: number): Promise<string> {
    if (!key.startsWith('salt://')) return expandHome(key);
    const [file, path] = [
      await requireSource(this.context, parseSource(key, this.context.saltenv)),
      join(folder!, String(index)),
    ];
    writeAtomically(path, await file.read(), { mode: 0o600, uid: this.#owner?.uid, gid: this.#owner?.gid });
    return path;
  }
}
