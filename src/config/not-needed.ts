// Salt's settings that are accepted and have no effect, with the reason. `brine-doctor` lists those that are set.
import { fnmatch } from '../lang/fnmatch.ts';

const GROUPS: readonly (readonly [reason: string, patterns: string])[] = [
  [
    'Brine has one TLS connection per minion, on ret_port',
    `transport publish_port ipc_* tcp_* zmq_* pub_hwm pub_ret serial sock_pool_size source_publish_port source_ret_port
    master_uri_format con_cache cache_sreqs detect_remote_minions remote_minions_port file_buffer_size max_event_size`,
  ],
  [
    'the link finds its own pace, and heals by itself',
    `recon_* ipv6 master_alive_interval master_failback* master_shuffle master_tries auth_timeout auth_tries auth_safemode
    acceptance_wait_time_max random_reauth_delay random_startup_delay rejected_retry retry_dns* resolve_dns_fallback
    return_retry_* ping_interval restart_on_error minion_restart_command`,
  ],
  [
    'both sides pin each other by key, inside TLS',
    `auth_mode keysize key_cache key_pass publish_session rotate_aes_key ping_on_rotate sign_pub_messages minion_sign_messages
    require_minion_sign_messages drop_messages_signature_fail master_sign_* master_pubkey_signature signing_key_pass
    master_use_pubkey_signature always_verify_signature`,
  ],
  ["Brine keeps its own folders and leaves Salt's alone", 'pki_dir sock_dir verify_env key_logfile'],
  ["it only says where 'backup: minion' copies go", 'cachedir'],
  [
    "jobs, grains and pillar are always kept in the master's database",
    `cache master_job_cache job_cache* cache_jobs archive_jobs minion_data_cache* memcache_* redis.* cache.redis.*
    preserve_minion_cache unique_jid minion_jid_queue_hwm gather_job_timeout syndic_wait runner_returns`,
  ],
  [
    'Brine sizes its own processes',
    `worker_threads multiprocessing *_niceness maintenance_interval max_open_files modules_max_memory
    reactor_worker_* multifunc_ordered`,
  ],
  [
    'files, pillar and grains are read afresh',
    `pillar_cache* grains_cache* gpg_cache* fileserver_interval fileserver_list_cache_time fileserver_verify_config
    roots_update_interval`,
  ],
  [
    'the log has one format and one level per destination; rotate it with logrotate',
    'log_datefmt* log_fmt_* log_granular_levels log_rotate_*',
  ],
  [
    'it tunes a part of Salt that Brine does not have',
    `cython_enable enable_zip_modules optimization_order features
    state_aggregate enable_gpu_grains enable_lspci enable_legacy_startup_events master_stats* auth_events gitfs_*
    git_pillar_* hgfs_* svnfs_* minionfs_* winrepo_* ssh_* thorium* proxy_*_in_* proxy_keep_alive* range_server
    engines reactor_refresh_interval beacons_before_connect scheduler_before_connect token_expire_user_override token_dir eauth_tokens netapi_* event_return_* syndic_* autosign_timeout
    http_connect_timeout http_request_timeout http_max_body`,
  ],
];

/** Why a name that is not among Brine's settings has no effect, if it is one of Salt's. */
export function whyNotNeeded(name: string): string | undefined {
  return GROUPS.find(([, patterns]) => patterns.split(/\s+/).some((pattern) => fnmatch(name, pattern)))?.[0];
}
