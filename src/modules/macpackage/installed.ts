// `macpackage.installed`.
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { defineState, failedBy, type Outcome, succeeded } from '../../contract/declare.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { awaiting } from '../../contract/predict.ts';
import { compileRegex } from '../../lang/regex.ts';
import { dict } from '../../lang/values.ts';
import { BrineError, failureCodeOf } from '../../system/failure.ts';
import { outputOf } from '../../system/tools.ts';
import { runCommand } from '../cmd/run.ts';
import { pathParam, statOf } from '../file/paths.ts';
import { metapackageIdentifiers, packageIdentifiers } from './identifiers.ts';
import {
  copyApp,
  findApp,
  findPackage,
  installedPackages,
  onlyOne,
  placeOfApp,
  runInstaller,
  withImage,
} from './programs.ts';

const off = p.bool.default(false);
const versionCheck = new Param('a command, = and a regular expression', (given) => {
  const [, command, pattern = ''] = /^(.+)=(.*)$/s.exec(p.text.read(given) ?? '') ?? [];
  return command === undefined ? undefined : { command, pattern };
});
const params = {
  name: pathParam,
  target: p.text.default('LocalSystem'),
  dmg: off,
  store: off,
  app: off,
  mpkg: off,
  force: off,
  allow_untrusted: off,
  version_check: versionCheck.optional(),
};
type Wanted = Args<typeof params>;

async function hasVersion(context: Context, { command, pattern }: NonNullable<Wanted['version_check']>) {
  const regex = compileRegex(pattern);
  try {
    const { stdout } = await runCommand(context, command, { redirect_stderr: true, output_loglevel: 'quiet' });
    return regex.match(stdout.trim()) !== undefined;
  } catch (error) {
    // It is usually the very program that is to be installed.
    if (failureCodeOf(error) === 'cmd.not_started') return false;
    throw error;
  }
}

const appTarget = ({ target }: Wanted) => (target === 'LocalSystem' ? '/Applications' : target);

/** Gives `work` the applications, or the one package. An image is mounted only meanwhile. */
function withContent<T>(context: Context, args: Wanted, work: (paths: string[]) => Promise<T>): Promise<T> {
  if (!args.dmg) return work([args.app ? findApp(args.name) : findPackage(args.name)]);
  return withImage(context, args.name, (folder) => {
    const ending = args.app ? '.app' : args.mpkg ? '.mpkg' : '.pkg';
    const names = readdirSync(folder).filter((name) => name.endsWith(ending) && !name.startsWith('.'));
    const paths = names.sort().map((name) => join(folder, name));
    if (paths.length === 0) throw new BrineError('pkg.not_found', `there is no ${ending} in ${args.name}`);
    const takesSeveral = args.app && !/\.app\/*$/.test(args.target);
    return work(takesSeveral ? paths : [onlyOne(paths, `${ending} in ${args.name}`)]);
  });
}

/** Names of applications or identifiers of packages. Undefined if there is nothing to install. */
async function findMissing(context: Context, args: Wanted, paths: string[]): Promise<string[] | undefined> {
  const isForced = args.force || args.version_check !== undefined;
  if (args.app) {
    const apps = paths.filter((path) => isForced || !statOf(placeOfApp(path, appTarget(args))));
    return apps.length > 0 ? apps.map((path) => basename(path)) : undefined;
  }
  const present = new Set(await installedPackages(context));
  const all = await (args.mpkg ? metapackageIdentifiers : packageIdentifiers)(context, paths[0]!);
  const missing = all.filter((each) => isForced || !present.has(each));
  return missing.length > 0 || all.length === 0 ? missing : undefined;
}

async function install(context: Context, args: Wanted, paths: string[], missing: string[]): Promise<Outcome> {
  if (args.app) {
    for (const [index, name] of missing.entries()) {
      try {
        await copyApp(
          context,
          paths.find((path) => basename(path) === name)!,
          appTarget(args),
        );
      } catch (error) {
        return failedBy(error, dict({ installed: index > 0 ? missing.slice(0, index) : undefined, failed: [name] }));
      }
    }
  } else {
    outputOf(await runInstaller(context, paths[0]!, args), 'pkg.failed');
  }
  return succeeded(`${args.name} was installed`, dict({ installed: missing }));
}

export const installed = awaiting(
  ['file.not_found'],
  defineState({
    name: 'macpackage.installed',
    doc: 'Installs a package, or copies an application, from a path or with dmg from a disk image.',
    example:
      '/tmp/Editor.dmg:\n  macpackage.installed:\n    - dmg: True\n    - app: True\n    - version_check: editor --version=2\\.4',
    params,
    async plan(context, args) {
      if (args.version_check && (await hasVersion(context, args.version_check)))
        return succeeded(`The version already matches ${args.version_check.pattern}`);
      const missing = await withContent(context, args, (paths) => findMissing(context, args, paths));
      if (!missing) return succeeded(`${args.name} is already installed`);
      return {
        comment: `${args.name} would be installed`,
        changes: dict({ installed: missing }),
        apply: () => withContent(context, args, (paths) => install(context, args, paths, missing)),
      };
    },
  }),
);
