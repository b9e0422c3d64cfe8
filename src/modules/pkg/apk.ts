// Alpine's apk.
import type { Context } from '../../contract/context.ts';
import { dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { readSystemFile } from '../../system/read.ts';
import { diagnose, flag, outputOf, runTool, type Symptoms, toolError, valued } from '../../system/tools.ts';
import { DATABASES, listPackages } from './databases.ts';
import {
  linesOf,
  type ManagerOptions,
  type Offer,
  type PackageManager,
  type Refreshed,
  runWhenUnlocked,
  type Target,
} from './manager.ts';

const SYMPTOMS: Symptoms = [
  ['disk.full', /No space left on device/],
  ['permission.denied', /Unable to lock database: Permission denied/],
  ['pkg.locked', /Unable to lock database/],
  ['pkg.script_failed', /script exited with error/],
  ['pkg.not_found', /\(no such package\):\n +required by: world\[/],
  ['pkg.dependency', /unable to select packages|trying to overwrite/],
  ['pkg.signature', /(UNTRUSTED|BAD) signature/],
  [
    'pkg.repo_unreachable',
    /^(WARNING|ERROR): (updating and )?opening |could not connect|remote server returned error|DNS lookup error|network error/m,
  ],
];

export function parseApkPolicy(output: string): Map<string, Offer> {
  const offers = new Map<string, Offer>();
  for (const [, name = '', body = ''] of output.matchAll(/^(\S+) policy:\n((?: .*\n?)*)/gm)) {
    const entries = Array.from(body.matchAll(/^ {2}(\S+):\n((?: {4}.*\n?)*)/gm), ([, version = '', places = '']) => ({
      version,
      // A tagged repository is used only for the packages that ask for it.
      isTagged: linesOf(places).every((place) => place.trim().startsWith('@')),
    })).sort((left, right) => DATABASES.apk.compare(right.version, left.version));
    offers.set(name, {
      versions: entries.map(({ version }) => version),
      candidate: entries.find(({ isTagged }) => !isTagged)?.version,
    });
  }
  return offers;
}

export class Apk implements PackageManager {
  readonly kind = 'apk';
  readonly fileSuffix = '.apk';

  constructor(
    private readonly context: Context,
    private readonly options: ManagerOptions,
  ) {}

  #run(...words: string[]) {
    const { fromrepo, skip_verify, env } = this.options;
    const options = [...valued('--repository', fromrepo), ...flag('--allow-untrusted', skip_verify === true)];
    return runWhenUnlocked(this.context, ['apk', '--no-progress', ...options, ...words], SYMPTOMS, { env });
  }

  async #output(...words: string[]): Promise<string> {
    return outputOf(await this.#run(...words), 'pkg.failed', SYMPTOMS);
  }

  async refresh(): Promise<Refreshed> {
    const result = await this.#run('update');
    outputOf(result, 'pkg.failed', SYMPTOMS);
    const code = diagnose(result, SYMPTOMS);
    return { answer: dict({ result: true }), problem: code && toolError(code, result) };
  }

  async offers(names: readonly string[]): Promise<Map<string, Offer>> {
    return parseApkPolicy(await this.#output('policy', '--', ...(names.length > 0 ? names : ['*'])));
  }

  async isProvided(name: string): Promise<boolean> {
    return (await this.#run('info', '--installed', '--', name)).status === 0;
  }

  async inspect(path: string) {
    const facts = outputOf(await runTool(this.context, ['tar', '-xzOf', path, '.PKGINFO']), 'pkg.failed');
    return { name: /^pkgname = (.*)/m.exec(facts)?.[1] ?? '', version: /^pkgver = (.*)/m.exec(facts)?.[1] ?? '' };
  }

  async install(targets: readonly Target[]): Promise<void> {
    if (this.options.downloadonly) throw new BrineError('unsupported', "apk does not support 'downloadonly'");
    const words = targets.map(
      ({ name, version, isNewest, path }) => path ?? (version && !isNewest ? `${name}=${version}` : name),
    );
    const upgrades = targets.some(({ action }) => action === 'upgrade');
    await this.#output('add', ...flag('--upgrade', upgrades), '--', ...words);
    const again = targets.filter(({ action, path }) => action === 'reinstall' && !path).map(({ name }) => name);
    if (again.length > 0) await this.#output('fix', '--reinstall', '--', ...again);
  }

  /** apt and dnf also take dependent packages along. */
  async remove(names: readonly string[], purges: boolean): Promise<void> {
    await this.#output('del', '--rdepends', ...flag('--purge', purges), '--', ...names);
  }

  async upgrades(): Promise<Map<string, string>> {
    const steps = (await this.#output('upgrade', '--simulate')).matchAll(/ Upgrading ([^\s@]+)\S* \(\S+ -> (\S+)\)/g);
    return new Map(Array.from(steps, ([, name = '', version = '']) => [name, version]));
  }

  async upgrade(): Promise<void> {
    await this.#output('upgrade');
  }

  /** A hold is an exact version in the list of wanted packages. */
  holds(): string[] {
    return Array.from((readSystemFile('/etc/apk/world') ?? '').matchAll(/^([^\s=<>~@]+)=/gm), ([, name = '']) => name);
  }

  async setHeld(names: readonly string[], isHeld: boolean): Promise<void> {
    const installed = await listPackages(this.context);
    const words = names.map((name) => {
      const version = installed.find((each) => each.name === name)?.version;
      if (!version) throw new BrineError('pkg.not_found', `${name} is not installed, so apk cannot hold it`);
      return isHeld ? `${name}=${version}` : name;
    });
    await this.#output('add', '--', ...words);
  }

  async owner(path: string): Promise<string> {
    return (
      / is owned by (\S+)-[^-]+-r\d+$/m.exec((await this.#run('info', '--who-owns', '--', path)).stdout)?.[1] ?? ''
    );
  }

  async files(name: string): Promise<string[]> {
    return linesOf(await this.#output('info', '--quiet', '--contents', '--', name)).map((path) => `/${path}`);
  }
}
