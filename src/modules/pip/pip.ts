// One installation of pip, and the arguments that it takes.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { commaList, textOrNothing } from '../../contract/lenient.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict } from '../../lang/values.ts';
import { findUser } from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';
import { hasLogin, hideLogins } from '../../system/logins.ts';
import { shareScratch, withScratchFolder } from '../../system/scratch.ts';
import { flag, outputOf, type Symptoms, type ToolResult, valued } from '../../system/tools.ts';
import { runOptions } from '../cmd/options.ts';
import { notAnOption, runAs } from '../cmd/tool.ts';
import { parseSource, requireSource } from '../cp/sources.ts';
import { isDirectory } from '../file/paths.ts';
import { canonicalName } from './requirements.ts';

const off = p.bool.default(false);
const text = textOrNothing;
const list = commaList.default([]);

/** `{option: value}` stands for two words. */
const extraArguments = new Param('a list of options', (value) =>
  asList(value).flatMap((item) => (item instanceof Dict ? [...item].flat().map(str) : [str(item)])),
).default([]);

export const placeParams = { bin_env: text, user: text, cwd: text, env_vars: runOptions.env, use_vt: p.notNeeded };

export const installParams = {
  requirements: list,
  ...placeParams,
  editable: list,
  upgrade: off,
  force_reinstall: off,
  ignore_installed: off,
  no_deps: off,
  pre_releases: off,
  no_index: off,
  no_cache_dir: off,
  index_url: text,
  extra_index_url: list,
  find_links: list,
  trusted_host: list,
  no_binary: list,
  proxy: text,
  timeout: text,
  cert: text,
  cache_dir: text,
  log: text,
  target: text,
  source: text,
  exists_action: text,
  extra_args: extraArguments,
  saltenv: text,
  // pip itself has dropped these.
  use_wheel: p.notNeeded,
  no_use_wheel: p.unsupported,
  mirrors: p.unsupported,
  download_cache: p.unsupported,
  allow_all_external: p.unsupported,
  allow_external: p.unsupported,
  allow_unverified: p.unsupported,
  build: p.unsupported,
  download: p.unsupported,
  no_install: p.unsupported,
  no_download: p.unsupported,
  install_options: p.unsupported,
  global_options: p.unsupported,
  process_dependency_links: p.unsupported,
};
export type PipArgs = Partial<Args<typeof installParams>>;

const SYMPTOMS: Symptoms = [
  ['cmd.not_started', /No module named pip$/m],
  ['disk.full', /No space left on device/],
  ['pkg.script_failed', /subprocess-exited-with-error|Failed (to )?build/],
  ['pkg.dependency', /ResolutionImpossible|conflicting dependencies/],
  ['pkg.signature', /DO NOT MATCH THE HASHES/],
  ['pkg.repo_unreachable', /after connection broken by|Could not fetch URL|ConnectionError|ReadTimeout/],
  ['pkg.not_found', /No matching distribution found/],
  ['file.not_found', /Could not open requirements file/],
  ['argument.invalid', /Invalid requirement|no such option/],
];

const VALUED = ['timeout', 'cert', 'cache_dir', 'log', 'target', 'exists_action'] as const;
const LISTS_OF_ADDRESSES = ['extra_index_url', 'find_links', 'editable'] as const;
const REPEATED = ['trusted_host', 'no_binary'] as const;
const SWITCHES = ['upgrade', 'force_reinstall', 'ignore_installed', 'no_deps', 'no_index', 'no_cache_dir'] as const;
const optionFor = (name: string) => `--${name.replaceAll('_', '-')}`;

/** A line of a requirements file. */
function lineOf(text: string): string {
  if (!/[\r\n]/.test(text)) return `${text}\n`;
  throw new BrineError('argument.invalid', `'${hideLogins(text)}' has a line break in it`);
}

/** By canonical name. */
export type Installed = ReadonlyMap<string, { readonly name: string; readonly version: string }>;

export class Pip {
  constructor(
    private readonly context: Context,
    private readonly args: PipArgs,
  ) {}

  /** `bin_env` is a virtual environment, an interpreter or pip itself. */
  #command(): string[] {
    const place = this.args.bin_env || 'python3';
    const program = place.includes('/') && isDirectory(place) ? join(place, 'bin/python') : place;
    return /^(python|pypy)/.test(basename(program)) ? [program, '-m', 'pip'] : [program];
  }

  run(...words: string[]): Promise<ToolResult> {
    const { user, cwd, env_vars, index_url, proxy } = this.args;
    // These addresses may hold a password, and any user can read a command line.
    const addresses = { ...(index_url && { PIP_INDEX_URL: index_url }), ...(proxy && { PIP_PROXY: proxy }) };
    const env = { PIP_DISABLE_PIP_VERSION_CHECK: '1', PIP_NO_INPUT: '1', ...env_vars, ...addresses };
    return runAs(this.context, [...this.#command(), ...words], { user, cwd, env });
  }

  async output(...words: string[]): Promise<string> {
    return outputOf(await this.run(...words), 'pkg.failed', SYMPTOMS);
  }

  async #list(...words: string[]) {
    const listed = await this.output('list', '--format=json', ...words);
    return JSON.parse(/^\[.*\]$/m.exec(listed)?.[0] ?? '[]') as {
      name: string;
      version: string;
      latest_version: string;
    }[];
  }

  async installed(): Promise<Installed> {
    const { target } = this.args;
    const packages = target && !existsSync(target) ? [] : await this.#list(...valued('--path', target));
    return new Map(packages.map((each) => [canonicalName(each.name), each]));
  }

  async upgrades(): Promise<Map<string, string>> {
    return new Map((await this.#list('--outdated')).map((each) => [each.name, each.latest_version]));
  }

  async freeze(): Promise<string[]> {
    return (await this.output('freeze', '--all', ...valued('--path', this.args.target))).split('\n').filter(Boolean);
  }

  /** With the files that it includes, which pip finds beside it. */
  async #fetch(address: string, folder: string): Promise<string> {
    const source = parseSource(address, this.args.saltenv || this.context.saltenv);
    if (source.kind !== 'salt') return address;
    const path = join(folder, posix.normalize(`/${source.path}`));
    if (existsSync(path)) return path;
    const content = await (await requireSource(this.context, source)).read();
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    for (const [, included = ''] of content
      .toString()
      .matchAll(/^\s*(?:-[rc]|--requirement|--constraint)[\s=]*([^\s/:][^\s:]*)(?:\s|$)/gm))
      await this.#fetch(`salt://${posix.join(posix.dirname(source.path), included)}?saltenv=${source.saltenv}`, folder);
    return path;
  }

  /** Runs a command of pip on packages and on the files of `requirements`. */
  #runOn(words: readonly string[], packages: readonly string[]): Promise<ToolResult> {
    return withScratchFolder(async (folder) => {
      const files: string[] = [];
      for (const address of this.args.requirements ?? []) files.push(await this.#fetch(address, folder));
      // Any user can read a command line. As variables, the lists would replace those in pip.conf instead of adding to them.
      const logins = [
        ...LISTS_OF_ADDRESSES.flatMap((name) => (this.args[name] ?? []).map((each) => `${optionFor(name)} ${each}`)),
        ...files.map((file) => `--requirement ${file}`),
        ...packages.map(notAnOption),
      ].filter(hasLogin);
      const shown = [...files.map((file) => `--requirement=${file}`), ...packages].filter((each) => !hasLogin(each));
      if (logins.length > 0) {
        writeFileSync(join(folder, '.logins'), logins.map(lineOf).join(''));
        shown.unshift(`--requirement=${folder}/.logins`);
      }
      const owner = findUser(this.args.user || this.context.runas || '');
      if (owner) shareScratch(folder, owner);
      return this.run(...words, ...shown);
    });
  }

  #installWords(): string[] {
    const { args } = this;
    return [
      'install',
      ...VALUED.flatMap((name) => valued(optionFor(name), args[name])),
      ...LISTS_OF_ADDRESSES.flatMap((name) =>
        (args[name] ?? []).filter((each) => !hasLogin(each)).flatMap((each) => valued(optionFor(name), each)),
      ),
      ...REPEATED.flatMap((name) => (args[name] ?? []).flatMap((value) => valued(optionFor(name), value))),
      ...SWITCHES.flatMap((name) => flag(optionFor(name), args[name] === true)),
      ...flag('--pre', args.pre_releases === true),
      ...valued('--src', args.source),
      ...(args.extra_args ?? []),
    ];
  }

  async install(packages: readonly string[]): Promise<ToolResult> {
    if (packages.length === 0 && !this.args.requirements?.length && !this.args.editable?.length)
      throw new BrineError('argument.invalid', "give 'pkgs', 'requirements' or 'editable'");
    const result = await this.#runOn(this.#installWords(), packages);
    outputOf(result, 'pkg.failed', SYMPTOMS);
    return result;
  }

  /** True also if pip cannot tell: before 22.2, or when a file or an index is still to come. */
  async wouldInstall(packages: readonly string[]): Promise<boolean> {
    // A dry run would check an editable package out.
    if (this.args.editable?.length) return true;
    const { status, stdout } = await this.#runOn([...this.#installWords(), '--dry-run'], packages);
    return status !== 0 || /^Would install /m.test(stdout);
  }

  async uninstall(packages: readonly string[]): Promise<ToolResult> {
    const result = await this.#runOn(
      [
        'uninstall',
        '--yes',
        ...valued('--log', this.args.log),
        ...valued('--timeout', this.args.timeout),
        ...(this.args.extra_args ?? []),
      ],
      packages,
    );
    outputOf(result, 'pkg.failed', SYMPTOMS);
    return result;
  }

  /** Gives the old and the new version of each package that changed. */
  async upgradeAll(): Promise<[name: string, old: string, now: string][]> {
    const [before, names] = [await this.installed(), [...(await this.upgrades()).keys()]];
    if (names.length > 0) await this.output('install', '--upgrade', ...names);
    return Array.from(await this.installed(), ([key, { name, version }]): [string, string, string] => [
      name,
      before.get(key)?.version ?? '',
      version,
    ]).filter(([, old, now]) => old !== now);
  }
}
