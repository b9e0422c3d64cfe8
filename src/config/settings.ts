// The settings that Brine honours, each typed once. docs/configuration.md describes them.
import { str } from '../lang/repr.ts';
import { type Dict, dict, isNumber, typeName } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { LOG_LEVELS } from '../system/log.ts';
import { ACCESS_SETTINGS } from './access-settings.ts';
import { EXTENSION_SETTINGS } from './extension-settings.ts';
import { GIT_SETTINGS } from './git-settings.ts';
import {
  amount,
  anything,
  counts,
  define,
  flag,
  list,
  mapping,
  networks,
  oneOf,
  optionalText,
  port,
  roots,
  type Setting,
  text,
  texts,
} from './setting-kinds.ts';
import { SYNDIC_SETTINGS } from './syndic-settings.ts';

export const SETTINGS = {
  // Every command
  root_dir: text('/'),
  user: optionalText,
  pidfile: optionalText,
  log_file: optionalText,
  log_level: oneOf('warning', LOG_LEVELS),
  log_level_logfile: define(`one of ${LOG_LEVELS.join(', ')}`, (value) =>
    value === null ? null : LOG_LEVELS.find((level) => level === value),
  )(null),
  hash_type: oneOf('sha256', ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512']),

  schedule: mapping,
  loop_interval: amount(60),

  // Output
  output: optionalText,
  output_indent: anything(null),
  color: flag(true),
  strip_colors: flag(true),
  state_output: text('full'),
  state_output_diff: flag(false),
  state_output_exclude: anything([]),
  state_output_terse: anything([]),
  state_output_pct: flag(false),
  state_output_profile: flag(true),
  state_compress_ids: flag(false),
  state_tabular: flag(false),
  state_verbose: flag(true),

  // Files
  file_roots: roots(dict({ base: ['/srv/salt', '/srv/spm/salt'] })),
  file_ignore_glob: texts([]),
  file_ignore_regex: texts([]),
  fileserver_followsymlinks: flag(true),
  fileserver_ignoresymlinks: flag(false),
  ...GIT_SETTINGS,
  backup_mode: text(''),
  obfuscate_templates: flag(false),
  ca_bundle: optionalText,
  proxy_host: text(''),
  proxy_port: amount(0),
  proxy_username: text(''),
  proxy_password: text(''),
  no_proxy: texts([]),

  // Rendering and states
  renderer: text('jinja|yaml'),
  renderer_blacklist: texts([]),
  renderer_whitelist: texts([]),
  jinja_env: mapping,
  jinja_sls_env: mapping,
  jinja_trim_blocks: flag(false),
  jinja_lstrip_blocks: flag(false),
  allow_undefined: flag(false),
  gpg_keydir: optionalText,
  gpg_decrypt_must_succeed: flag(true),
  saltenv: optionalText,
  lock_saltenv: flag(false),
  default_top: text('base'),
  env_order: texts([]),
  state_top: text('top.sls'),
  state_top_saltenv: optionalText,
  top_file_merging_strategy: oneOf('merge', ['merge', 'same', 'merge_all']),
  state_auto_order: flag(true),
  state_data: text('full'),
  state_events: flag(false),
  state_queue: anything(false),
  failhard: flag(false),
  test: flag(false),
  disabled_requisites: texts([]),
  global_state_conditions: anything(null),
  nodegroups: mapping,

  ...EXTENSION_SETTINGS,

  // Pillar
  pillar_roots: roots(dict({ base: ['/srv/pillar', '/srv/spm/pillar'] })),
  pillarenv: optionalText,
  pillarenv_from_saltenv: flag(false),
  pillar_merge_lists: flag(false),
  pillar_source_merging_strategy: oneOf('smart', ['smart', 'recurse', 'aggregate', 'overwrite', 'none']),
  pillar_includes_override_sls: flag(false),
  pillar_raise_on_missing: flag(false),
  pillar_safe_render_error: flag(true),
  pillar_opts: flag(false),
  pillar_timeout: amount(120),
  ext_pillar: list([]),
  ext_pillar_first: flag(false),
  exclude_ext_pillar: texts([]),
  decrypt_pillar: anything([]),
  decrypt_pillar_default: text('gpg'),
  decrypt_pillar_delimiter: text(':'),
  decrypt_pillar_renderers: texts(['gpg']),

  // Minion
  id: optionalText,
  append_domain: optionalText,
  minion_id_caching: flag(true),
  minion_id_lowercase: flag(false),
  minion_id_remove_domain: anything(false),
  master: texts('salt'),
  master_port: port(4506),
  master_finger: text(''),
  random_master: flag(false),
  source_address: text(''),
  acceptance_wait_time: amount(10),
  file_client: oneOf('remote', ['remote', 'local']),
  use_master_when_local: flag(false),
  grains: mapping,
  grains_blacklist: texts([]),
  grains_deep_merge: flag(false),
  grains_refresh_every: amount(0),
  enable_fqdns_grains: flag(false),
  process_count_max: define('a whole number', (value) => (Number.isInteger(value) ? Number(value) : undefined))(-1),
  resume_max_count: amount(10),
  resume_max_seconds: amount(3600),
  autosign_grains: texts([]),
  start_event_grains: texts([]),
  startup_states: oneOf('', ['', 'highstate', 'sls', 'top']),
  sls_list: texts([]),
  top_file: text(''),
  beacons: mapping,
  return: texts([]),
  mine_enabled: flag(true),
  mine_functions: mapping,
  mine_interval: amount(60),
  mine_return_job: flag(false),
  disable_modules: texts([]),
  whitelist_modules: texts([]),
  cmd_safe: flag(true),
  cmd_blacklist_glob: texts([]),
  cmd_whitelist_glob: texts([]),

  // Master
  interface: text('0.0.0.0'),
  ret_port: port(4506),
  database: optionalText,
  master_id: optionalText,
  proxy_protocol: flag(false),
  trusted_proxies: networks([]),
  auto_accept: flag(false),
  open_mode: flag(false),
  autosign_file: optionalText,
  autoreject_file: optionalText,
  autosign_grains_dir: optionalText,
  accepted_keys_dir: optionalText,
  permissive_pki_access: flag(false),
  max_minions: amount(0),
  allow_minion_key_revoke: flag(true),
  file_recv: flag(false),
  file_recv_max_size: amount(100),
  timeout: amount(15),
  job_lost_seconds: amount(900),
  keep_jobs_seconds: amount(86400),
  presence_events: flag(false),
  reactor: list([]),
  reactor_rate_limit: amount(2000),
  reactor_rate_limits: counts,
  peer: mapping,
  peer_run: mapping,
  ...SYNDIC_SETTINGS,
  mine_get: mapping,
  event_return: texts([]),
  event_return_whitelist: texts([]),
  event_return_blacklist: texts([]),
  show_jid: flag(false),
  show_timeout: flag(true),
  cli_summary: flag(false),
  ...ACCESS_SETTINGS,
} as const;

export type SettingName = keyof typeof SETTINGS;
export type SettingValue<Name extends SettingName> = (typeof SETTINGS)[Name] extends Setting<infer T> ? T : never;

export function isSettingName(name: string): name is SettingName {
  return Object.hasOwn(SETTINGS, name);
}

/** By the setting's name, or by a login in a URL. */
const MAY_BE_SECRET = /^\S*pass(word|phrase)|:\/\/.*@/s;

/** A setting from `opts`, or its default where it is absent or None. */
export function setting<Name extends SettingName>(opts: Dict, name: Name): SettingValue<Name> {
  const definition: Setting<unknown> = SETTINGS[name];
  const given = opts.get(name) ?? definition.fallback;
  const value = definition.read(given);
  if (value !== undefined) return value as SettingValue<Name>;
  const isShown = (typeof given === 'string' || isNumber(given)) && !MAY_BE_SECRET.test(`${name} ${str(given)}`);
  const found = isShown ? `'${str(given)}'` : `a ${typeName(given)}`;
  throw new BrineError('config.invalid', `the setting '${name}' must be ${definition.expects}, not ${found}`);
}
