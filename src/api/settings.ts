// The settings under `rest_cherrypy` and `rest_tornado`. Each of the two is a server of its own.
import { API_CLIENTS } from '../config/access-settings.ts';
import {
  amount,
  flag,
  mapping,
  networks,
  optionalText,
  port,
  type Setting,
  text,
  texts,
} from '../config/setting-kinds.ts';
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { didYouMean } from '../lang/suggest.ts';
import { type Dict, isTruthy } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';

const SECTIONS = ['rest_cherrypy', 'rest_tornado'] as const;

const HONOURED = {
  host: text('0.0.0.0'),
  address: optionalText,
  port: port(8000),
  disable_ssl: flag(false),
  ssl_crt: optionalText,
  ssl_key: optionalText,
  ssl_chain: optionalText,
  root_prefix: text('/'),
  max_request_body_size: amount(1 << 20),
  webhook_url: text('/hook'),
  webhook_disable_auth: flag(false),
  authorized_ips: networks([]),
  api_acl: mapping,
  cors_origin: texts([]),
} as const;

const NOT_NEEDED =
  `backlog collect_stats debug enable_sessions expire_responses favicon log_access_file log_error_file num_processes
  queue_size socket_queue_size stats_disable_auth thread_pool websockets app_path static_path`.split(/\s+/);

export type ApiSettings = { readonly section: string } & {
  readonly [Name in keyof typeof HONOURED]: (typeof HONOURED)[Name] extends Setting<infer T> ? T : never;
};

export function hasApi(opts: Dict): boolean {
  return SECTIONS.some((section) => setting(opts, section).size > 0);
}

function readSection(section: string, given: Dict): ApiSettings {
  const invalid = (reason: string) => new BrineError('config.invalid', `in ${section}: ${reason}`);
  for (const [key, value] of given) {
    const name = str(key);
    if (!Object.hasOwn(HONOURED, name) && !NOT_NEEDED.includes(name) && isTruthy(value))
      throw invalid(`'${name}' is not supported.${didYouMean(name, Object.keys(HONOURED))}`);
  }
  const entries = Object.entries(HONOURED).map(([name, { read, fallback, expects }]) => {
    const value = read(given.get(name) ?? fallback);
    if (value === undefined) throw invalid(`'${name}' must be ${expects}`);
    return [name, value];
  });
  const settings = { section, ...Object.fromEntries(entries) } as ApiSettings;
  if (!settings.disable_ssl && settings.ssl_crt === null)
    throw invalid("set 'ssl_crt' and 'ssl_key', or 'disable_ssl: True'");
  return settings;
}

export function apiSettings(opts: Dict): ApiSettings[] {
  const known: readonly string[] = [...API_CLIENTS, 'ssh'];
  const odd = setting(opts, 'netapi_enable_clients').find((name) => !known.includes(name));
  if (odd !== undefined)
    throw new BrineError(
      'config.invalid',
      `netapi_enable_clients has '${odd}', which is no client.${didYouMean(odd, known)}`,
    );
  return SECTIONS.flatMap((section) =>
    setting(opts, section).size > 0 ? readSection(section, setting(opts, section)) : [],
  );
}
