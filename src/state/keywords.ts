// The arguments that every state accepts.

/** Requisites that make a state wait, in the order in which their targets run. */
export const WAITING_REQUISITES = [
  'require',
  'require_any',
  'watch',
  'watch_any',
  'prereq',
  'onfail',
  'onfail_any',
  'onfail_all',
  'onchanges',
  'onchanges_any',
  'prerequired',
] as const;
export type Requisite = (typeof WAITING_REQUISITES)[number];

/** Requisites that the compiler turns into arguments of other states, or copies arguments for. */
export const RESOLVED_REQUISITES = [
  'require_in',
  'watch_in',
  'onchanges_in',
  'onfail_in',
  'prereq_in',
  'use',
  'use_in',
];

export const CONDITIONS = ['onlyif', 'unless', 'creates'] as const;

/** A state's own arguments of these names also apply to the commands of its conditions. */
export const COMMAND_OPTIONS = [
  'cwd',
  'root',
  'runas',
  'env',
  'prepend_path',
  'umask',
  'timeout',
  'success_retcodes',
  'shell',
];

export const GENERAL_ARGUMENTS: ReadonlySet<string> = new Set([
  ...WAITING_REQUISITES,
  ...RESOLVED_REQUISITES,
  ...CONDITIONS,
  'aggregate',
  'check_cmd',
  'cmd_opts_exclude',
  'failhard',
  'fire_event',
  'force_reload_modules',
  'listen',
  'listen_in',
  'name',
  'names',
  'onfail_codes',
  'onfail_stop',
  'order',
  'parallel',
  'reload_grains',
  'reload_modules',
  'reload_pillar',
  'retry',
  'runas',
  'runas_password',
  'saltenv',
  'test',
  'umask',
]);
