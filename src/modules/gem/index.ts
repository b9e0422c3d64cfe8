// Ruby's gems.
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { type FunctionDeclaration, type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { Dict } from '../../lang/values.ts';
import { hideLogins } from '../../system/logins.ts';
import { flag, outputOf, type Symptoms, valued } from '../../system/tools.ts';
import { runWithPrivateWords } from '../cmd/private-words.ts';
import { notAnOption } from '../cmd/tool.ts';

interface Place {
  readonly gem_bin: string;
  readonly user?: string;
  readonly runas?: string;
}

const text = textOrNothing;
const off = p.bool.default(false);
const ruby = p.unsupported;
const place = { ruby, runas: text, gem_bin: text };
const installParams = { version: text, rdoc: off, ri: off, pre_releases: off, proxy: text, source: text };
const NOT_YET = ['cmd.not_started'] as const;
const SYMPTOMS: Symptoms = [
  ['permission.denied', /FilePermissionError/],
  ['pkg.script_failed', /Failed to build gem native extension/],
  ['pkg.repo_unreachable', /Unable to download data from|FetchError/],
  [
    'pkg.dependency',
    /UnsatisfiableDependencyError|DependencyRemovalException|requires Ruby version|conflicting dependencies|Could not find a valid gem .* \(required by/,
  ],
  ['pkg.not_found', /Could not find a valid gem/],
  ['argument.invalid', /Illformed requirement/],
];

const runGem = (context: Context, { gem_bin, user, runas }: Place, ...words: string[]) =>
  runWithPrivateWords(context, 'ruby', [gem_bin || 'gem', ...words], { user: user || runas });

async function gem(context: Context, where: Place, ...words: string[]): Promise<string> {
  return outputOf(await runGem(context, where, ...words), 'pkg.failed', SYMPTOMS);
}

const namesIn = (gems: readonly string[]) => gems.flatMap((each) => each.trim().split(/\s+/)).map(notAnOption);

async function install(context: Context, gems: readonly string[], args: Place & Args<typeof installParams>) {
  const documents = [...flag('rdoc', args.rdoc), ...flag('ri', args.ri)].join(',');
  const options = [
    documents ? `--document=${documents}` : '--no-document',
    ...valued('--version', args.version),
    ...flag('--prerelease', args.pre_releases),
    ...valued('--http-proxy', args.proxy),
    ...valued('--source', args.source),
  ];
  return hideLogins(await gem(context, args, 'install', ...namesIn(gems), ...options));
}

function uninstall(context: Context, gems: readonly string[], where: Place): Promise<string> {
  return gem(context, where, 'uninstall', ...namesIn(gems), '--all', '--executables', '--abort-on-dependent');
}

/** RubyGems itself judges the version, which may be a condition such as `~> 2.1`. */
async function isInstalled(context: Context, where: Place, name: string, version = ''): Promise<boolean> {
  const pattern = `\\A${notAnOption(name).replace(/\W/g, '\\$&')}\\z`;
  const result = await runGem(context, where, 'list', pattern, '--installed', ...valued('--version', version));
  return !/^false$/m.test(result.stdout) && /^true$/m.test(outputOf(result, 'pkg.failed', SYMPTOMS));
}

export const functions: FunctionDeclaration[] = [
  brief(
    'gem.install bundler',
    'Installs gems.',
    { gems: p.textList, ruby, gem_bin: text, runas: text, ...installParams },
    (context, args) => install(context, args.gems, args),
  ),
  brief('gem.uninstall bundler', 'Removes every version of gems.', { gems: p.textList, ...place }, (context, args) =>
    uninstall(context, args.gems, args),
  ),
  brief('gem.update bundler', 'Upgrades gems.', { gems: p.textList, ...place }, (context, args) =>
    gem(context, args, 'update', ...namesIn(args.gems)).then(hideLogins),
  ),
  brief('gem.version', 'The version of RubyGems.', place, async (context, args) =>
    (await gem(context, args, '--version')).trim(),
  ),
  brief(
    'gem.list',
    'The installed gems whose names fit prefix, and their versions.',
    { prefix: text, ...place },
    async (context, args) => {
      const listed = await gem(context, args, 'list', '--local', ...(args.prefix ? [notAnOption(args.prefix)] : []));
      return new Dict(
        Array.from(listed.matchAll(/^(\S+) \((.+)\)$/gm), ([, name = '', versions = '']) => [
          name,
          versions.split(', '),
        ]),
      );
    },
  ),
  brief('gem.sources_list', 'The configured sources.', place, async (context, args) =>
    (await gem(context, args, 'sources', '--list')).split('\n').filter((line) => line.includes('://')),
  ),
  ...(['add', 'remove'] as const).map((verb) =>
    brief(
      `gem.sources_${verb} https://gems.example.org`,
      `${verb === 'add' ? 'Adds' : 'Removes'} a source.`,
      { source_uri: p.text, ...place },
      (context, args) => gem(context, args, 'sources', `--${verb}=${args.source_uri}`).then(hideLogins),
    ),
  ),
];

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'gem.installed',
    doc: 'Installs a gem, in a version or in one that meets a condition.',
    example: "bundler:\n  gem.installed:\n    - version: '~> 2.4'",
    params: { name: p.text, ruby, gem_bin: text, user: text, ...installParams },
    async plan(context, args) {
      const { name } = args;
      if (await isInstalled(context, args, name, args.version)) return succeeded(`${name} is already installed`);
      return planDeed(`install ${name}`, worded(name, 'Installed'), () => install(context, [name], args));
    },
  }),
  awaiting(NOT_YET, {
    name: 'gem.removed',
    doc: 'Removes every version of a gem.',
    example: 'bundler:\n  gem.removed',
    params: { name: p.text, ruby, user: text, gem_bin: text },
    async plan(context, args) {
      const { name } = args;
      if (!(await isInstalled(context, args, name))) return succeeded(`${name} is not installed`);
      return planDeed(`remove ${name}`, worded(name, 'Removed'), () => uninstall(context, [name], args));
    },
  }),
];

export const notes = [
  'A login in `source`, `source_uri` or `proxy` is kept out of the process list and of messages. It reaches ' +
    '`gem` through an owner-only script that `RUBYOPT` names, so a `gem_bin` that is a wrapper must pass that ' +
    'variable on. `gem.sources_list` shows logins.',
  '`ruby`, which chooses among the Rubies of RVM or rbenv, is not supported: name the `gem` of that Ruby in `gem_bin`.',
];
