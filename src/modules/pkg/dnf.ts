// Red Hat's dnf, or yum where there is no dnf, and rpm.
import type { Context } from '../../contract/context.ts';
import { str } from '../../lang/repr.ts';
import { BrineError } from '../../system/failure.ts';
import { diagnose, flag, outputOf, runTool, type Symptoms, toolError, valued } from '../../system/tools.ts';
import { which } from '../../system/which.ts';
import {
  linesOf,
  type ManagerOptions,
  type Offer,
  type PackageManager,
  type Refreshed,
  runWhenUnlocked,
  type Target,
} from './manager.ts';
import { compareRpm } from './versions.ts';

/** A repository that may be skipped is complained of in every run, so that cause comes last. */
const SYMPTOMS: Symptoms = [
  ['disk.full', /No space left on device|more space needed on|Not enough free space|Insufficient space/],
  ['permission.denied', /has to be run with superuser privileges|You need to be root/],
  ['pkg.locked', /already locked by \d+|Another app is currently holding the yum lock|can't create transaction lock/],
  ['pkg.script_failed', /Error in \S+ scriptlet|scriptlet failed/],
  [
    'pkg.dependency',
    /^ ?Problem( \d+)?:|^Error: Package: |Failed to resolve the transaction:\nProblem|conflicts with file from/m,
  ],
  ['pkg.not_found', /^(No match for argument|No package \S+ available|Error: Unable to find a match)/m],
  ['pkg.signature', /GPG check FAILED|is not signed|Public key for \S+ is not installed|GPG signature verification/],
  ['argument.invalid', /Unknown repo|Error getting repository data for/],
  [
    'pkg.repo_unreachable',
    /Failed to download metadata|Error downloading packages|Cannot find a valid baseurl|No more mirrors to try|Curl error/,
  ],
];

const UPDATES_EXIST = 100;

/** The rows of `list` and `check-update`. A long name pushes the rest of its row to the next line. */
export function parseRows(output: string, native: string): [name: string, version: string][] {
  const rows = output.split(/^Obsoleting/m)[0]!.matchAll(/^(\S+)\.(\w+)\s+(\S+-\S+)\s+\S+ *$/gm);
  return Array.from(rows)
    .filter(([, , architecture]) => architecture !== 'src')
    .map(([, name = '', architecture, version = '']) => [
      architecture === 'noarch' || architecture === native ? name : `${name}.${architecture}`,
      version.replace(/^0:/, ''),
    ]);
}

/** dnf writes a lock as `name-0:1.0-1.*`, and yum as `0:name-1.0-1.*`. */
export function parseLocks(output: string): string[] {
  return Array.from(output.matchAll(/^(?:\d+:)?([^!\s]\S*)-[^-\s]+-[^-\s]+\.\*$/gm), ([, name = '']) => name);
}

/** The architecture goes after the version. */
function specify({ name, version, path }: Target): string {
  const [, base, architecture = ''] = /^(.*?)(\.(?:i[3-6]86|x86_64|aarch64|ppc64le|s390x))?$/.exec(name)!;
  return path ?? (version ? `${base}-${version}${architecture}` : name);
}

export class Dnf implements PackageManager {
  readonly kind = 'dnf';
  readonly fileSuffix = '.rpm';
  readonly #program = which('dnf') ? 'dnf' : 'yum';

  constructor(
    private readonly context: Context,
    private readonly options: ManagerOptions,
  ) {}

  #run(...words: string[]) {
    const { fromrepo, enablerepo = [], disablerepo = [], exclude = [], setopt = [], env } = this.options;
    const argv = [
      this.#program,
      '--assumeyes',
      '--setopt=exit_on_lock=True',
      ...(fromrepo ? ['*'] : disablerepo).map((repo) => `--disablerepo=${repo}`),
      ...(fromrepo ? [fromrepo] : enablerepo).map((repo) => `--enablerepo=${repo}`),
      ...valued('--disableexcludes', this.options.disableexcludes),
      ...exclude.map((name) => `--exclude=${name}`),
      ...setopt.map((setting) => `--setopt=${setting}`),
      ...words,
    ];
    return runWhenUnlocked(this.context, argv, SYMPTOMS, { env });
  }

  async #change(command: string, words: readonly string[]): Promise<void> {
    const { skip_verify, install_recommends, downloadonly, allowerasing, nobest } = this.options;
    const result = await this.#run(
      // Without it, yum passes over a name that it does not know.
      ...flag('--setopt=skip_missing_names_on_install=False', this.#program === 'yum'),
      command,
      ...flag('--nogpgcheck', skip_verify === true),
      ...flag(`--setopt=install_weak_deps=${install_recommends}`, install_recommends !== undefined),
      ...flag('--downloadonly', downloadonly === true),
      ...flag('--allowerasing', allowerasing === true),
      ...flag('--nobest', nobest === true),
      ...words,
    );
    outputOf(result, 'pkg.failed', SYMPTOMS);
  }

  #rows(output: string) {
    return parseRows(output, str(this.context.grains.get('osarch') ?? ''));
  }

  #rpm(...words: string[]) {
    return runTool(this.context, ['rpm', '--query', ...words]);
  }

  async refresh(): Promise<Refreshed> {
    outputOf(await this.#run('--quiet', 'clean', 'expire-cache'), 'pkg.failed', SYMPTOMS);
    const result = await this.#run('check-update');
    const hasUpdates = result.status === UPDATES_EXIST;
    if (!hasUpdates) outputOf(result, 'pkg.failed', SYMPTOMS);
    const complaint = { ...result, stdout: '' };
    const code = diagnose(complaint, SYMPTOMS);
    const isTrouble = code === 'pkg.repo_unreachable' || code === 'pkg.signature';
    return { answer: hasUpdates || null, problem: isTrouble ? toolError(code, complaint) : undefined };
  }

  async offers(names: readonly string[]): Promise<Map<string, Offer>> {
    const result = await this.#run('--quiet', 'list', '--showduplicates', ...names);
    const output = /No matching packages/i.test(result.stderr) ? '' : outputOf(result, 'pkg.failed', SYMPTOMS);
    const versions = new Map<string, Set<string>>();
    for (const [name, version] of this.#rows(output))
      versions.set(name, (versions.get(name) ?? new Set()).add(version));
    return new Map(
      Array.from(versions, ([name, all]) => {
        const newestFirst = [...all].sort(compareRpm).reverse();
        return [name, { versions: newestFirst, candidate: newestFirst[0] }];
      }),
    );
  }

  async isProvided(name: string): Promise<boolean> {
    return (await this.#rpm('--whatprovides', '--', name)).status === 0;
  }

  async inspect(path: string) {
    const result = await this.#rpm('--queryformat=%{NAME} %{EPOCHNUM}:%{VERSION}-%{RELEASE}', '--package', '--', path);
    const [name = '', version = ''] = outputOf(result, 'pkg.failed').split(' ');
    return { name, version: version.replace(/^0:/, '') };
  }

  /** dnf's `install` also goes back to an older version; yum's does not. */
  async install(targets: readonly Target[]): Promise<void> {
    const commandFor = ({ action }: Target) =>
      action === 'reinstall' || (action === 'downgrade' && this.#program === 'yum') ? action : 'install';
    for (const command of new Set(targets.map(commandFor)))
      await this.#change(command, targets.filter((target) => commandFor(target) === command).map(specify));
  }

  async remove(names: readonly string[]): Promise<void> {
    outputOf(await this.#run('remove', ...names), 'pkg.failed', SYMPTOMS);
  }

  #onlySecurity(): string[] {
    return flag('--security', this.options.security === true);
  }

  async upgrades(): Promise<Map<string, string>> {
    const result = await this.#run('--quiet', 'check-update', ...this.#onlySecurity());
    return new Map(
      this.#rows(result.status === UPDATES_EXIST ? result.stdout : outputOf(result, 'pkg.failed', SYMPTOMS)),
    );
  }

  upgrade(): Promise<void> {
    return this.#change('upgrade', this.#onlySecurity());
  }

  async #versionlock(...words: string[]): Promise<string | undefined> {
    const result = await this.#run('--quiet', 'versionlock', ...words);
    return /No such command/.test(result.stderr) ? undefined : outputOf(result, 'pkg.failed', SYMPTOMS);
  }

  async holds(): Promise<string[]> {
    return parseLocks((await this.#versionlock('list')) ?? '');
  }

  async setHeld(names: readonly string[], isHeld: boolean): Promise<void> {
    const patterns = isHeld || this.#program === 'dnf' ? names : names.map((name) => `*:${name}-[0-9]*`);
    if ((await this.#versionlock(isHeld ? 'add' : 'delete', ...patterns)) === undefined)
      throw new BrineError('unsupported', `holding a package needs the versionlock plugin of ${this.#program}`);
  }

  async owner(path: string): Promise<string> {
    const { status, stdout } = await this.#rpm('--queryformat=%{NAME}\n', '--file', '--', path);
    return status === 0 ? linesOf(stdout)[0]! : '';
  }

  async files(name: string): Promise<string[]> {
    return linesOf(outputOf(await this.#rpm('--list', '--', name), 'pkg.failed')).filter((line) =>
      line.startsWith('/'),
    );
  }
}
