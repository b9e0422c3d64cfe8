// Debian's apt and dpkg.
import { statSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import { Dict } from '../../lang/values.ts';
import { wordsByLine } from '../../system/read.ts';
import { diagnose, flag, outputOf, runTool, type Symptoms, toolError, valued } from '../../system/tools.ts';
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
  ['disk.full', /No space left on device|Disk quota exceeded|You don't have enough free space/],
  ['pkg.script_failed', /(script|trigger)( subprocess)? (returned error exit status|was killed)/],
  ['permission.denied', /^E: Could not open lock file .*Permission denied|requires superuser privilege/m],
  ['pkg.locked', /^E: Could not get lock|^dpkg: error: .*lock.* (was|is) locked by another process/m],
  ['pkg.held', /^E: Held packages were changed/m],
  ['pkg.dependency', /[Uu]nmet dependencies|Unable to correct problems|trying to overwrite|dependency problems/],
  [
    'pkg.not_found',
    /^E: (Unable to locate package|Package .* has no installation candidate|(Version|Release) .* was not found)/m,
  ],
  [
    'pkg.signature',
    /NO_PUBKEY|(EXPKEY|REVKEY|BAD)SIG|is not signed|unauthenticated packages|Hash Sum mismatch|signature verification/,
  ],
  ['pkg.repo_unreachable', /^[EW]: Failed to fetch|(does not have|no longer has) a Release file/m],
  ['argument.invalid', /is invalid for APT::Default-Release/],
];

const NO_QUESTIONS = {
  APT_LISTBUGS_FRONTEND: 'none',
  APT_LISTCHANGES_FRONTEND: 'none',
  DEBIAN_FRONTEND: 'noninteractive',
  UCF_FORCE_CONFFOLD: '1',
};

/** Otherwise apt reads an unknown name with a dot or a plus in it as a regular expression. */
const EXACT_NAMES = '--option=APT::Cmd::Pattern-Only=true';

export function parsePolicy(output: string): Map<string, Offer> {
  const offers = new Map<string, Offer>();
  for (const [, name = '', body = ''] of output.matchAll(/^(\S+):\n((?: .*\n?)*)/gm)) {
    const versions = Array.from(body.matchAll(/^(?: {5}| \*\*\* )(\S+) -?\d+/gm), ([, version = '']) => version);
    offers.set(name, { versions, candidate: /^ {2}Candidate: (\d\S*)/m.exec(body)?.[1] });
  }
  return offers;
}

/** For each index: True if it was fetched, None if it was current, and False if it was not to be had. */
function parseUpdate(output: string): Dict {
  const lines = output.matchAll(/^(Get|Hit|Ign|Err)\S* +(.*?)(?: \[[^[]*B\])?$/gm);
  return new Dict(Array.from(lines, ([, what, index = '']) => [index, what === 'Hit' ? null : what === 'Get']));
}

export class Apt implements PackageManager {
  readonly kind = 'apt';
  readonly fileSuffix = '.deb';

  constructor(
    private readonly context: Context,
    private readonly options: ManagerOptions,
  ) {}

  #run(argv: readonly string[], input?: string) {
    return runWhenUnlocked(this.context, argv, SYMPTOMS, { env: { ...this.options.env, ...NO_QUESTIONS }, input });
  }

  async output(argv: readonly string[], input?: string): Promise<string> {
    return outputOf(await this.#run(argv, input), 'pkg.failed', SYMPTOMS);
  }

  #release(): string[] {
    return valued('--target-release', this.options.fromrepo);
  }

  async #change(...words: string[]): Promise<void> {
    const { force_conf_new, force_yes = false, skip_verify = false, install_recommends, downloadonly } = this.options;
    const conffiles = force_conf_new ? ['--force-confnew'] : ['--force-confold', '--force-confdef'];
    const argv = [
      'apt-get',
      '--quiet',
      '--yes',
      EXACT_NAMES,
      '--option=Dpkg::Use-Pty=false',
      ...conffiles.map((option) => `--option=DPkg::Options::=${option}`),
      ...flag('--allow-unauthenticated', skip_verify || force_yes),
      ...(force_yes ? ['--allow-downgrades', '--allow-change-held-packages', '--allow-remove-essential'] : []),
      ...flag('--allow-downgrades', this.options.allow_downgrades === true),
      ...flag(`--${install_recommends ? '' : 'no-'}install-recommends`, install_recommends !== undefined),
      ...flag('--download-only', downloadonly === true),
      ...this.#release(),
      ...words,
    ];
    const result = await this.#run(argv);
    if (result.status === 0 || !result.stderr.includes('dpkg was interrupted')) {
      outputOf(result, 'pkg.failed', SYMPTOMS);
      return;
    }
    // A state run that resumes after a crash would otherwise stop here until someone logs in.
    this.context.log.warning('dpkg was interrupted earlier, so its pending work is done first');
    await this.output(['dpkg', ...conffiles, '--configure', '--pending']);
    await this.output(argv);
  }

  async refresh(): Promise<Refreshed> {
    const validMs = (this.options.cache_valid_time ?? 0) * 1000;
    const refreshedAt = statSync('/var/lib/apt/lists', { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (validMs > 0 && Date.now() < refreshedAt + validMs) return { answer: new Dict(), problem: undefined };
    const result = await this.#run(['apt-get', '--quiet', 'update']);
    // Standard output also has the errors of attempts that apt recovered from.
    const complaint = { ...result, stdout: '' };
    outputOf(complaint, 'pkg.failed', SYMPTOMS);
    const code = diagnose(complaint, SYMPTOMS);
    const isTrouble = code === 'pkg.repo_unreachable' || code === 'pkg.signature';
    return { answer: parseUpdate(result.stdout), problem: isTrouble ? toolError(code, complaint) : undefined };
  }

  async offers(names: readonly string[]): Promise<Map<string, Offer>> {
    const wanted = names.length > 0 ? names : ['^.*$'];
    return parsePolicy(await this.output(['apt-cache', EXACT_NAMES, ...this.#release(), 'policy', '--', ...wanted]));
  }

  async isProvided(name: string): Promise<boolean> {
    const listed = await this.output(['dpkg-query', '--show', '--showformat=${db:Status-Status} ${Provides}\n']);
    return wordsByLine(listed.replace(/\(.*?\)|,/g, '')).some(
      ([status, ...provided]) => status === 'installed' && provided.includes(name),
    );
  }

  async inspect(path: string) {
    const fields = await this.output(['dpkg-deb', '--show', '--showformat=${Package} ${Version}', '--', path]);
    const [name = '', version = ''] = fields.split(' ');
    return { name, version };
  }

  install(targets: readonly Target[]): Promise<void> {
    const has = (action: Target['action']) => targets.some((target) => target.action === action);
    return this.#change(
      ...flag('--allow-downgrades', has('downgrade')),
      ...flag('--reinstall', has('reinstall')),
      ...flag('--only-upgrade', this.options.only_upgrade === true),
      'install',
      '--',
      ...targets.map(({ name, version, path }) => path ?? (version ? `${name}=${version}` : name)),
    );
  }

  remove(names: readonly string[], purges: boolean): Promise<void> {
    return this.#change(purges ? 'purge' : 'remove', '--', ...names);
  }

  async upgrades(isFull: boolean): Promise<Map<string, string>> {
    const plan = await this.output(['apt-get', '--simulate', ...this.#release(), isFull ? 'dist-upgrade' : 'upgrade']);
    return new Map(
      Array.from(plan.matchAll(/^Conf (\S+) \((\S+)/gm), ([, name = '', version = '']) => [name, version]),
    );
  }

  upgrade(isFull: boolean): Promise<void> {
    return this.#change(isFull ? 'dist-upgrade' : 'upgrade');
  }

  async unneeded(): Promise<string[]> {
    const plan = await this.output(['apt-get', '--simulate', 'autoremove']);
    return Array.from(plan.matchAll(/^(?:Remv|Purg) (\S+)/gm), ([, name = '']) => name).sort();
  }

  removeUnneeded(purges: boolean): Promise<void> {
    return this.#change(...flag('--purge', purges), 'autoremove');
  }

  async holds(): Promise<string[]> {
    return linesOf(await this.output(['apt-mark', 'showhold']));
  }

  async setHeld(names: readonly string[], isHeld: boolean): Promise<void> {
    await this.output(['apt-mark', EXACT_NAMES, isHeld ? 'hold' : 'unhold', '--', ...names]);
  }

  /** What dpkg is to do with each package: `install`, `hold`, `deinstall` or `purge`. */
  async selections(pattern = '*'): Promise<Map<string, string>> {
    const listed = await this.output(['dpkg', '--get-selections', '--', pattern]);
    return new Map(wordsByLine(listed).map(([name = '', wish = '']) => [name, wish]));
  }

  async select(wishes: readonly (readonly [name: string, wish: string])[]): Promise<void> {
    await this.output(['dpkg', '--set-selections'], wishes.map((pair) => `${pair.join(' ')}\n`).join(''));
  }

  async owner(path: string): Promise<string> {
    const { stdout } = await runTool(this.context, ['dpkg-query', '--search', '--', path]);
    return /^(?!diversion by |local diversion )([^:\n]+):/m.exec(stdout)?.[1] ?? '';
  }

  async files(name: string): Promise<string[]> {
    return linesOf(await this.output(['dpkg-query', '--listfiles', '--', name])).filter((line) => line.startsWith('/'));
  }
}
