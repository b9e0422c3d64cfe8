// Salt's settings that Brine must refuse. not-needed.ts has those that it accepts and does without.
import { str } from '../lang/repr.ts';
import { asList, isTruthy, type Value } from '../lang/values.ts';

export type Role = 'master' | 'minion';

const words = (text: string) => text.trim().split(/\s+/);

/** Turning one of these on would change the outcome, so it is an error. */
const UNSUPPORTED: Record<Role, readonly string[]> = {
  master: words(`
    autosign_grains_dir engines event_return ext_job_cache external_auth file_recv gitfs_remotes master_tops module_dirs
    order_masters peer peer_run publisher_acl publisher_acl_blacklist reactor rest_cherrypy rest_tornado runner_dirs
    schedule syndic_master discovery enable_ssh_minions fips_mode outputter_dirs ssl sudo_acl utils_dirs`),
  minion: words(`
    autosign_grains beacons engines gitfs_remotes grains_dirs id_function mine_functions module_dirs module_executors
    pass_to_ext_pillars providers reactor render_dirs return schedule source_interface_name start_event_grains
    startup_states states_dirs sudo_user use_master_when_local verify_master_pubkey_sign
    append_minionid_config_dirs discovery fips_mode grains_refresh_pre_exec outputter_dirs snapper_states ssl utils_dirs`),
};

/** Of these settings, only the listed values are supported. */
const CHOICES: Readonly<Record<string, readonly string[]>> = {
  fileserver_backend: ['roots'],
  master_type: ['str', 'failover', 'disable'],
};

/** Why Brine cannot run with this setting, if it cannot. */
export function refusal(role: Role, name: string, value: Value): string | undefined {
  if (UNSUPPORTED[role].includes(name) && isTruthy(value)) return `the setting '${name}' is not supported`;
  const choices = Object.hasOwn(CHOICES, name) ? CHOICES[name] : undefined;
  const odd = choices && asList(value).find((item) => !choices.includes(str(item)));
  return odd === undefined ? undefined : `'${name}: ${str(odd)}' is not supported`;
}
