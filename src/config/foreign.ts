// Salt's settings that Brine must refuse. not-needed.ts has those that it accepts and does without.
import { str } from '../lang/repr.ts';
import { asList, Dict, isTruthy, type Value } from '../lang/values.ts';

export type Role = 'master' | 'minion';

const words = (text: string) => text.trim().split(/\s+/);

/** Turning one of these on would change the outcome, so it is an error. */
const UNSUPPORTED: Record<Role, readonly string[]> = {
  master: words(`
    discovery enable_ssh_minions engines ext_job_cache fips_mode
    outputter_dirs
    ssl sudo_acl`),
  minion: words(`
    append_minionid_config_dirs discovery engines fips_mode grains_refresh_pre_exec
    id_function module_executors outputter_dirs pass_to_ext_pillars providers render_dirs
    snapper_states source_interface_name ssl sudo_user
    verify_master_pubkey_sign`),
};

/** Of these settings, only the listed values are supported. */
const CHOICES: Readonly<Record<string, readonly string[]>> = {
  fileserver_backend: ['roots', 'gitfs', 'git'],
  master_type: ['str', 'failover', 'disable'],
};

/** Why Brine cannot run with this setting, if it cannot. */
export function refusal(role: Role, name: string, value: Value): string | undefined {
  // Salt needs this engine for a minion's reactor, which here is always on.
  const isReactor = (engine: Value) =>
    (engine instanceof Dict ? [...engine.keys()] : [engine]).every((each) => each === 'reactor');
  if (name === 'engines' && asList(value).every(isReactor)) return undefined;
  if (UNSUPPORTED[role].includes(name) && isTruthy(value)) return `the setting '${name}' is not supported`;
  const top =
    name === 'master_tops' && value instanceof Dict ? [...value.keys()].find((key) => key !== 'ext_nodes') : undefined;
  if (top !== undefined) return `'master_tops: ${str(top)}' is not supported`;
  const choices = Object.hasOwn(CHOICES, name) ? CHOICES[name] : undefined;
  const odd = choices && asList(value).find((item) => !choices.includes(str(item)));
  return odd === undefined ? undefined : `'${name}: ${str(odd)}' is not supported`;
}
