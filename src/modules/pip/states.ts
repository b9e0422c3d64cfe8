// The states of `pip`.
import {
  failed,
  type Outcome,
  type Plan,
  type StateContext,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { awaiting, worded } from '../../contract/predict.ts';
import { Dict, dict } from '../../lang/values.ts';
import { hideLogins } from '../../system/logins.ts';
import { notAnOption } from '../cmd/tool.ts';
import { type Installed, installParams, Pip, placeParams } from './pip.ts';
import { canonicalName, meetsSpecifiers, parseRequirement, type Requirement } from './requirements.ts';

const NOT_YET = ['cmd.not_started'] as const;
const params = { name: p.text, pkgs: p.textList.optional(), pip_bin: textOrNothing, ...installParams };

const versionOf = (installed: Installed, name: string) => installed.get(canonicalName(name))?.version;

function isMet(installed: Installed, { name, specifiers }: Requirement): boolean {
  const version = name && versionOf(installed, name);
  return Boolean(version) && meetsSpecifiers(version!, specifiers);
}

export function upgradeChanges(upgraded: readonly (readonly [string, string, string])[]): Dict {
  return new Dict(upgraded.map(([name, old, now]) => [name, dict({ old, new: now })]));
}

async function planInstalled(context: StateContext, args: Args<typeof params>): Promise<Outcome | Plan> {
  const pip = new Pip(context, { ...args, bin_env: args.bin_env || args.pip_bin });
  const before = await pip.installed();
  const inBulk = args.requirements.length > 0 ? 'requirements' : args.editable.length > 0 ? 'editable' : undefined;
  const isForced = args.force_reinstall || args.ignore_installed;
  const wanted = (args.pkgs ?? (inBulk ? [] : [args.name])).map(notAnOption).map(parseRequirement);
  const targets = wanted.filter((each) => isForced || args.upgrade || !isMet(before, each));
  const texts = targets.map(({ text }) => text);
  const unchanged = succeeded('The packages are already installed');
  if (targets.length === 0 && !inBulk) return unchanged;
  const isCertain = isForced || targets.some((each) => each.name && !isMet(before, each));
  if (context.state.isTest && !isCertain && !(await pip.wouldInstall(texts))) return unchanged;

  return {
    comment: hideLogins(`Would install ${[...texts, ...args.requirements, ...args.editable].join(', ')}`),
    changes: new Dict(),
    async apply() {
      await pip.install(texts);
      const after = await pip.installed();
      const moved = [...after.values()].filter(({ name, version }) => versionOf(before, name) !== version);
      if (moved.length === 0 && !isForced) return unchanged;
      const named = targets.flatMap(({ name }) =>
        name && (isForced || versionOf(after, name) !== versionOf(before, name)) ? [name] : [],
      );
      const listed = targets.every(({ name }) => name) && named.length > 0 ? named : moved.map(({ name }) => name);
      const changes = new Dict(
        inBulk ? [[inBulk, true]] : listed.map((name) => [`${name}==${versionOf(after, name) ?? '???'}`, 'Installed']),
      );
      return succeeded(
        `Installed ${moved.map(({ name, version }) => `${name} ${version}`).join(', ') || 'the packages again'}`,
        changes,
      );
    },
  };
}

export const states: StateDeclaration[] = [
  awaiting(NOT_YET, {
    name: 'pip.installed',
    doc: 'Installs Python packages: name, those in pkgs, or those in the files of requirements.',
    example: 'gunicorn >= 21:\n  pip.installed:\n    - bin_env: /srv/shop/env',
    params,
    async plan(context, args) {
      // Salt names the result after the packages.
      const name = args.pkgs?.map(hideLogins).join(';') || args.name;
      const planned = await planInstalled(context, args);
      return 'apply' in planned
        ? { ...planned, name, apply: async () => ({ ...(await planned.apply()), name }) }
        : { ...planned, name };
    },
  }),
  awaiting(NOT_YET, {
    name: 'pip.removed',
    doc: 'Removes a Python package.',
    example: 'gunicorn:\n  pip.removed:\n    - bin_env: /srv/shop/env',
    params: {
      name: p.text,
      requirements: installParams.requirements,
      extra_args: installParams.extra_args,
      log: installParams.log,
      proxy: installParams.proxy,
      timeout: installParams.timeout,
      ...placeParams,
    },
    async plan(context, args) {
      const [{ name }, pip] = [args, new Pip(context, args)];
      if (!versionOf(await pip.installed(), name)) return succeeded(`${name} is not installed`);
      return {
        comment: `Would remove ${name}`,
        changes: new Dict(),
        async apply() {
          const { stdout } = await pip.uninstall([name]);
          // pip succeeds without removing a package that is outside its environment.
          return versionOf(await pip.installed(), name)
            ? failed('pkg.failed', `${name} is still installed:\n${stdout}`)
            : succeeded(`Removed ${name}`, worded(name, 'Removed'));
        },
      };
    },
  }),
  awaiting(NOT_YET, {
    name: 'pip.uptodate',
    doc: 'Upgrades every Python package.',
    example: 'everything:\n  pip.uptodate:\n    - bin_env: /srv/shop/env',
    params: { name: p.text, ...placeParams },
    async plan(context, args) {
      const pip = new Pip(context, args);
      const names = [...(await pip.upgrades()).keys()];
      if (names.length === 0) return succeeded('There is nothing to upgrade');
      return {
        comment: `Would upgrade ${names.join(', ')}`,
        changes: new Dict(),
        apply: async () => succeeded('Upgraded the packages', upgradeChanges(await pip.upgradeAll())),
      };
    },
  }),
];
