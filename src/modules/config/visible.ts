// The settings that a lookup sees. They outrank grains and pillar, so a default that only Brine has must not be among
// them: it would hide a user's own `database` or `timeout`.
import { isSettingName, SETTINGS } from '../../config/settings.ts';
import { Dict, equals } from '../../lang/values.ts';
import { currentUser } from '../../system/accounts.ts';

/** The settings that have a value on a Salt minion even if no file names them. */
const ALWAYS_VISIBLE = new Set(
  `
  acceptance_wait_time auto_accept backup_mode cmd_safe color decrypt_pillar decrypt_pillar_default
  decrypt_pillar_delimiter decrypt_pillar_renderers default_top disable_modules disabled_requisites
  enable_fqdns_grains env_order failhard file_client file_ignore_glob file_ignore_regex file_roots
  fileserver_followsymlinks fileserver_ignoresymlinks global_state_conditions gpg_decrypt_must_succeed grains
  grains_blacklist grains_deep_merge grains_refresh_every hash_type id interface lock_saltenv log_file log_level
  log_level_logfile master master_finger master_port minion_id_caching minion_id_lowercase
  minion_id_remove_domain open_mode output permissive_pki_access pillar_includes_override_sls pillar_merge_lists
  pillar_opts pillar_roots pillar_source_merging_strategy pillarenv pillarenv_from_saltenv process_count_max
  proxy_host proxy_password proxy_port proxy_username random_master renderer renderer_blacklist
  renderer_whitelist root_dir saltenv source_address state_auto_order state_events state_output state_output_diff
  state_output_profile state_queue state_top state_top_saltenv state_verbose test top_file_merging_strategy user
  whitelist_modules
  `.match(/\w+/g),
);

export function visibleSettings(opts: Dict): Dict {
  const visible = new Dict();
  for (const [name, value] of opts) {
    const isHidden =
      typeof name === 'string' &&
      isSettingName(name) &&
      !ALWAYS_VISIBLE.has(name) &&
      equals(value, SETTINGS[name].fallback);
    if (!isHidden) visible.set(name, value);
  }
  if (visible.get('user') === null) visible.set('user', currentUser()?.name ?? null);
  return visible;
}
