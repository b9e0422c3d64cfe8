// The settings of the API, of logins and of permissions.
import { amount, flag, mapping, optionalText, texts } from './setting-kinds.ts';

export const API_CLIENTS = [
  'local',
  'local_async',
  'local_batch',
  'local_subset',
  'runner',
  'runner_async',
  'wheel',
  'wheel_async',
] as const;

export const ACCESS_SETTINGS = {
  rest_cherrypy: mapping,
  rest_tornado: mapping,
  netapi_enable_clients: texts([...API_CLIENTS]),
  external_auth: mapping,
  permissive_acl: flag(false),
  sharedsecret: optionalText,
  token_expire: amount(43_200),
  publisher_acl: mapping,
  publisher_acl_blacklist: mapping,
  master_tops: mapping,
  master_tops_first: flag(false),
} as const;
