// The states of `user`.
import { dirname } from 'node:path';
import {
  defineState,
  failed,
  failedBy,
  type Outcome,
  type Plan,
  type StateContext,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { commaList } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict, equals } from '../../lang/values.ts';
import { findGroup, type User } from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';
import { flag, valued } from '../../system/tools.ts';
import { makeDirectories } from '../file/metadata.ts';
import { statOf } from '../file/paths.ts';
import { AGES, checkHash, findShadow, NO_SHADOW } from '../shadow/entries.ts';
import { addUser, changedGecos, deleteUser, describeUser, modifyUser, newUserParams } from './accounts.ts';
import { groupNamed, groupNamesOf, requireUser, userNamed } from './database.ts';
import {
  applyShadowChanges,
  describeShadowChanges,
  mentionsShadow,
  passwordParams,
  REDACTED,
  shadowChanges,
} from './password.ts';

const off = p.bool.default(false);
const presentParams = {
  ...newUserParams,
  optional_groups: commaList.default([]),
  remove_groups: p.bool.default(true),
  ...passwordParams,
  allow_uid_change: off,
  allow_gid_change: off,
  win_homedrive: p.notNeeded,
  win_profile: p.notNeeded,
  win_logonscript: p.notNeeded,
  win_description: p.notNeeded,
};
type PresentArgs = Args<typeof presentParams>;

/** In a dry run, a group may be still to come: from a state for it, with a user of its name, or with a package. */
function mayBeCreated({ state }: StateContext, group: string): boolean {
  const brings = (low: Dict) =>
    low.get('state') === 'pkg' || (low.get('name') === group && low.get('fun') === 'present' && low !== state.low);
  return state.isTest && state.allLow.some(brings);
}

/** Undefined if the state says nothing of groups. */
function wantedGroups(context: StateContext, { groups, optional_groups }: PresentArgs): string[] | undefined {
  const missing = (groups ?? []).filter((group) => !groupNamed(group) && !mayBeCreated(context, group));
  if (missing.length > 0) throw new BrineError('account.not_found', `These groups do not exist: ${missing.join(', ')}`);
  const optional = optional_groups.filter((group) => groupNamed(group));
  return groups === undefined && optional.length === 0 ? undefined : [...new Set([...(groups ?? []), ...optional])];
}

function planNewUser(context: StateContext, args: PresentArgs, groups: string[] | undefined): Plan {
  const { name } = args;
  return {
    comment: `The user ${name} would be added`,
    changes: new Dict(),
    async apply() {
      await addUser(context, { ...args, groups });
      const changes = describeUser(requireUser(name));
      if (!args.createhome) changes.set('home', '');
      try {
        const further = shadowChanges({ ...args, enforce_password: true }, findShadow(name) ?? NO_SHADOW);
        await applyShadowChanges(context, name, further);
        for (const [key, value] of describeShadowChanges(further)) changes.set(key, value);
      } catch (error) {
        return failedBy(error, changes);
      }
      // Salt lists these even where they are the defaults.
      for (const age of Object.keys(AGES) as (keyof typeof AGES)[]) if (args[age]) changes.set(age, args[age]);
      return succeeded(`Added the user ${name}`, changes);
    },
  };
}

function groupOptions(user: User, primary: string, groups: string[] | undefined, removes: boolean): string[] {
  const current = groupNamesOf(user);
  const oldPrimary = findGroup(user.gid)?.name;
  const others = current.filter((group) => group !== primary && group !== oldPrimary);
  const isExact = removes && groups !== undefined;
  // Unless the list is exact, a user whose primary group changes stays in the old one.
  const wanted = [...new Set([...(groups ?? []), ...(isExact ? [] : current)])].filter((group) => group !== primary);
  const toJoin = wanted.filter((group) => !others.includes(group));
  const hasSurplus = others.some((group) => !wanted.includes(group) && group !== user.name);
  if (toJoin.length === 0 && !hasSurplus) return [];
  return isExact ? [`--groups=${wanted.sort().join(',')}`] : ['--append', `--groups=${toJoin.sort().join(',')}`];
}

function usermodOptions(user: User, args: PresentArgs, groups: string[] | undefined): string[] {
  const group = (args.usergroup && groupNamed(user.name) ? user.name : args.gid) || String(user.gid);
  const gid = /^\d+$/.test(group) ? Number(group) : groupNamed(group)?.gid;
  const uid = args.uid ?? user.uid;
  for (const [kind, from, to, isAllowed] of [
    ['uid', user.uid, uid, args.allow_uid_change],
    ['gid', user.gid, gid ?? group, args.allow_gid_change],
  ] as const) {
    if (from === to || isAllowed) continue;
    throw new BrineError(
      'account.conflict',
      `Changing the ${kind} of ${user.name} from ${from} to ${to} needs allow_${kind}_change: True. Files outside the home directory would keep the old one.`,
    );
  }
  const gecos = changedGecos(user.gecos, args);
  const primary = (gid === undefined ? undefined : findGroup(gid)?.name) ?? group;
  return [
    ...(uid === user.uid ? [] : [`--uid=${uid}`, ...flag('--non-unique', !args.unique)]),
    ...flag(`--gid=${group}`, gid !== user.gid),
    ...groupOptions(user, primary, groups, args.remove_groups),
    ...(args.home === user.home ? [] : valued('--home', args.home)),
    ...(args.shell === user.shell ? [] : valued('--shell', args.shell)),
    ...flag(`--comment=${gecos}`, gecos !== user.gecos),
  ];
}

function planUpdate(
  context: StateContext,
  args: PresentArgs,
  user: User,
  groups: string[] | undefined,
): Outcome | Plan {
  const { name } = user;
  const options = usermodOptions(user, args, groups);
  const home = args.home || user.home;
  const makesHome = args.createhome && home !== '' && !statOf(home);
  const readShadow = () => (mentionsShadow(args) ? findShadow(name) : undefined) ?? NO_SHADOW;
  const further = shadowChanges(args, readShadow());
  const steps = [
    ...options.map((option) => option.replace(/^--/, '').replace('=', ': ')),
    ...flag(`create: ${home}`, makesHome),
    ...describeShadowChanges(further).map(([key, value]) => `${key}: ${str(value)}`),
  ].join('\n');
  if (!steps) return succeeded(`The user ${name} is up to date`);

  const observe = () => [describeUser(requireUser(name)), dict({ ...readShadow() })];
  return {
    comment: `The user ${name} would be changed:\n${steps}`,
    changes: new Dict(),
    async apply() {
      const before = observe();
      const changes = () => {
        const [account = [], shadow = []] = observe().map((now, index) =>
          [...now].filter(([key, value]) => !equals(value, before[index]?.get(key) ?? null)),
        );
        return new Dict([...account, ...shadow].map(([key, value]) => [key, key === 'passwd' ? REDACTED : value]));
      };
      try {
        if (options.length > 0) await modifyUser(context, name, options);
        if (makesHome) makeHome(home, requireUser(name));
        await applyShadowChanges(context, name, further);
      } catch (error) {
        return failedBy(error, changes());
      }
      return succeeded(`Changed the user ${name}:\n${steps}`, changes());
    },
  };
}

function makeHome(home: string, { uid, gid }: User): void {
  makeDirectories(dirname(home));
  makeDirectories(home, { user: uid, group: gid, mode: 0o755 });
}

export const states: StateDeclaration[] = [
  defineState({
    name: 'user.present',
    doc: 'Makes a user exist with these settings. What is left out is left alone.',
    example: 'deploy:\n  user.present:\n    - shell: /bin/bash\n    - groups: [adm]',
    params: presentParams,
    plan(context, args) {
      // Both refuse what cannot be stored, before anything is changed.
      changedGecos('', args);
      if (!args.hash_password) checkHash(args.password);
      const groups = wantedGroups(context, args);
      const user = userNamed(args.name);
      if (user) return planUpdate(context, args, user, groups);
      return args.name.startsWith('-')
        ? failed('argument.invalid', `'${args.name}' cannot be the name of a user`)
        : planNewUser(context, args, groups);
    },
  }),
  defineState({
    name: 'user.absent',
    doc: 'Deletes a user; with purge, the home directory too.',
    example: 'olduser:\n  user.absent:\n    - purge: True',
    params: { name: p.text, purge: off, force: off },
    plan(context, { name, purge, force }) {
      const user = userNamed(name);
      if (!user) return succeeded(`There is no user ${name}`);
      return {
        comment: `The user ${name} would be deleted`,
        changes: new Dict(),
        async apply() {
          const groups = groupNamesOf(user);
          const changes = () => {
            const gone = groups.filter((group) => !groupNamed(group)).map((group) => `${group} group`);
            return new Dict([...gone, ...flag(name, !userNamed(name))].map((key) => [key, 'removed']));
          };
          return deleteUser(context, { name, remove: purge, force }).then(
            () => succeeded(`Deleted the user ${name}`, changes()),
            (error) => failedBy(error, changes()),
          );
        },
      };
    },
  }),
];
