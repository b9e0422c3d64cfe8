// The settings of gitfs and git_pillar. A remote's own options have the same names, without the prefix.
import type { Value } from '../lang/values.ts';
import { amount, define, flag, list, text, texts } from './setting-kinds.ts';

/** Salt also takes these lists as one text with commas. */
const readList = (value: Value) =>
  typeof value === 'string' ? value.split(',').flatMap((each) => each.trim() || []) : texts([]).read(value);
const commaTexts = define(texts([]).expects, readList);

const REF_TYPES = ['branch', 'tag', 'sha'];
const refTypes = define(`a list of ${REF_TYPES.join(', ')}`, (value) => {
  const types = readList(value)?.map((type) => type.toLowerCase());
  return types?.every((type) => REF_TYPES.includes(type)) ? types : undefined;
});

const SHARED_OPTIONS = {
  base: text('master'),
  fallback: text(''),
  root: text(''),
  refspecs: commaTexts(['+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*']),
  update_interval: amount(60),
  timeout: amount(60),
  user: text(''),
  password: text(''),
  insecure_auth: flag(false),
  ssl_verify: flag(true),
  privkey: text(''),
  pubkey: text(''),
  passphrase: text(''),
  known_hosts: text(''),
};

export const GITFS_OPTIONS = {
  ...SHARED_OPTIONS,
  mountpoint: text(''),
  ref_types: refTypes(REF_TYPES),
  disable_saltenv_mapping: flag(false),
  saltenv_whitelist: commaTexts([]),
  saltenv_blacklist: commaTexts([]),
};

export const GIT_PILLAR_OPTIONS = { ...SHARED_OPTIONS, env: text('') };

function prefixed<Prefix extends string, Options extends object>(prefix: Prefix, options: Options) {
  return Object.fromEntries(Object.entries(options).map(([name, kind]) => [prefix + name, kind])) as {
    [Name in keyof Options & string as `${Prefix}${Name}`]: Options[Name];
  };
}

export const GIT_SETTINGS = {
  fileserver_backend: texts(['roots']),
  fileserver_events: flag(false),
  gitfs_remotes: list([]),
  gitfs_saltenv: list([]),
  ...prefixed('gitfs_', GITFS_OPTIONS),
  git_pillar_branch: text('master'),
  git_pillar_includes: flag(true),
  ...prefixed('git_pillar_', GIT_PILLAR_OPTIONS),
};
