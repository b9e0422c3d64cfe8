// Node's packages: global ones, or those of the project in `dir`.
import { existsSync } from 'node:fs';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { type FunctionDeclaration, type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import { awaiting, planDeed, worded } from '../../contract/predict.ts';
import { loadJson } from '../../lang/json.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict, dict, equals } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { hideLogins } from '../../system/logins.ts';
import { flag, outputOf, type Symptoms, toolError, valued } from '../../system/tools.ts';
import { runOptions } from '../cmd/options.ts';
import { runWithPrivateWords } from '../cmd/private-words.ts';
import { notAnOption, type Setting } from '../cmd/tool.ts';
import { requireAbsolute } from '../file/paths.ts';

type Place = Setting & { readonly dir: string; readonly registry?: string };

const text = textOrNothing;
const off = p.bool.default(false);
const { env } = runOptions;
const NOT_YET = ['cmd.not_started', 'file.not_found'] as const;
const SYMPTOMS: Symptoms = [
  ['disk.full', /code ENOSPC/],
  ['permission.denied', /code (EACCES|EPERM|E401|E403)/],
  ['pkg.not_found', /code (E404|ETARGET)/],
  ['pkg.dependency', /code (ERESOLVE|EBADENGINE)/],
  ['pkg.signature', /code EINTEGRITY/],
  ['pkg.repo_unreachable', /code (ECONN\w+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH|E5\d\d)/],
  ['pkg.script_failed', /command failed/],
  ['file.not_found', /code ENOENT/],
];

/** Without a prefix, npm would look for a project in the folders above `dir`. */
function runNpm(context: Context, place: Place, ...words: string[]) {
  const { dir, registry } = place;
  if (dir && !existsSync(requireAbsolute(dir)))
    throw new BrineError('file.not_found', `the folder ${dir} does not exist`);
  const options = [dir ? `--prefix=${dir}` : '--global', '--no-audit', '--no-fund', '--no-update-notifier'];
  // The address may hold a password, and any user can read a command line.
  const variables = { ...place.env, ...(registry && { npm_config_registry: registry }) };
  return runWithPrivateWords(context, 'node', ['npm', ...options, ...words], { ...place, cwd: dir, env: variables });
}

async function change(context: Context, place: Place, ...words: string[]): Promise<Dict> {
  return readReport(outputOf(await runNpm(context, place, '--json', ...words), 'pkg.failed', SYMPTOMS));
}

/** Lines for people may come before it. */
function readReport(output: string): Dict {
  const report = loadJson(plainSource(/^\{.*^\}$/ms.exec(output)?.[0] ?? '{}', "npm's output"));
  return report instanceof Dict ? report : new Dict();
}

/** npm lists the tree, and exits with 1, also when something is missing from it. */
async function listPackages(context: Context, place: Place, ...words: string[]): Promise<Dict> {
  const result = await runNpm(context, place, 'ls', '--json', ...words);
  if (!result.stdout.includes('{')) throw toolError('pkg.failed', result);
  const listed = readReport(result.stdout).get('dependencies');
  return new Dict(
    [...(listed instanceof Dict ? listed : [])].filter(([, facts]) => facts instanceof Dict && facts.has('version')),
  );
}

async function isInstalled(context: Context, place: Place, installed: Dict, spec: string): Promise<boolean> {
  const [, name = '', range] = /^((?:@[^/@]+\/)?[^/@:]+)(?:@(.+))?$/.exec(spec) ?? [];
  if (!installed.has(name)) return false;
  return !range || (await listPackages(context, place, '--depth=0', spec)).has(name);
}

const hasChanged = (report: Dict) => ['added', 'removed', 'changed'].some((key) => report.get(key));

export const functions: FunctionDeclaration[] = [
  brief(
    'npm.install pm2',
    'Installs packages; without any, those that the project in dir depends on.',
    {
      pkg: text,
      pkgs: p.textList.default([]),
      dir: text,
      runas: text,
      registry: text,
      env,
      dry_run: off,
      silent: p.notNeeded,
    },
    (context, args) => {
      const specs = (args.pkg ? [args.pkg] : args.pkgs).map(notAnOption);
      if (specs.length === 0 && !args.dir) throw new BrineError('argument.invalid', "give 'pkg', 'pkgs' or 'dir'");
      return change(context, { ...args, user: args.runas }, 'install', ...flag('--dry-run', args.dry_run), ...specs);
    },
  ),
  brief(
    'npm.uninstall pm2',
    'Removes a package.',
    { pkg: p.text, dir: text, runas: text, env },
    async (context, args) => {
      await change(context, { ...args, user: args.runas }, 'uninstall', notAnOption(args.pkg));
      return true;
    },
  ),
  brief(
    'npm.list',
    'The installed packages.',
    { pkg: text, dir: text, runas: text, env, depth: p.int.optional() },
    (context, args) =>
      listPackages(
        context,
        { ...args, user: args.runas },
        ...valued('--depth', args.depth),
        ...(args.pkg ? [notAnOption(args.pkg)] : []),
      ),
  ),
];

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'npm.installed',
    doc: 'Installs packages, each a name with an optional @version or range, an address or a path.',
    example: 'pm2@5:\n  npm.installed',
    params: {
      name: p.text,
      pkgs: p.textList.optional(),
      dir: text,
      user: text,
      force_reinstall: off,
      registry: text,
      env,
    },
    async plan(context, args) {
      const before = await listPackages(context, args, '--depth=0');
      const missing: string[] = [];
      for (const spec of (args.pkgs ?? [args.name]).map(notAnOption))
        if (args.force_reinstall || !(await isInstalled(context, args, before, spec))) missing.push(spec);
      const unchanged = succeeded('The packages are already installed');
      if (missing.length === 0) return unchanged;
      const shown = missing.map(hideLogins);
      const changes = dict({ old: [], new: shown });
      return {
        comment: `Would install ${shown.join(', ')}`,
        changes,
        async apply() {
          await change(context, args, 'install', ...missing);
          const isSame = !args.force_reinstall && equals(before, await listPackages(context, args, '--depth=0'));
          return isSame ? unchanged : succeeded(`Installed ${shown.join(', ')}`, changes);
        },
      };
    },
  }),
  awaiting(NOT_YET, {
    name: 'npm.removed',
    doc: 'Removes a package.',
    example: 'pm2:\n  npm.removed',
    params: { name: p.text, dir: text, user: text },
    async plan(context, args) {
      const { name } = args;
      if (!(await listPackages(context, args, '--depth=0')).has(name)) return succeeded(`${name} is not installed`);
      return planDeed(`remove ${name}`, worded(name, 'Removed'), () => change(context, args, 'uninstall', name));
    },
  }),
  awaiting(NOT_YET, {
    name: 'npm.bootstrap',
    doc: 'Installs what the project in a folder depends on.',
    example: '/srv/shop:\n  npm.bootstrap:\n    - user: shop',
    params: { name: p.text, user: text, silent: p.notNeeded },
    async plan(context, { name, user }) {
      const place = { dir: name, user };
      if (!hasChanged(await change(context, place, 'install', '--dry-run', '--ignore-scripts')))
        return succeeded('The dependencies are already installed');
      return planDeed(`install the dependencies of ${name}`, worded(name, 'Bootstrapped'), () =>
        change(context, place, 'install'),
      );
    },
  }),
];

export const notes = [
  'Needs npm 7 or later. A package given by a tag, an address or a path is installed on every run, and reported ' +
    'as a change only if the list of packages differs afterwards; `test=True` always predicts one.',
  'A login in `registry` or in the address of a package is kept out of the command line and of messages. npm ' +
    'itself shows one in the process list when it runs git for a `git+https` address, and in its own title if the ' +
    'login has no password.',
  'Unlike Salt: a range such as `pm2@^5` is met by any version in it.',
];
