// What the package exports.
import { clientOver } from '../../client/library.ts';
import type * as declared from '../../client/public.js';
import { loadConfig } from '../../config/load.ts';
import { setting } from '../../config/settings.ts';
import { Dict } from '../../lang/values.ts';
import { reachMaster } from '../master-access.ts';

export const connect: typeof declared.connect = async ({ url, token, login, ca, configDir, patience } = {}) => {
  const urls = url === undefined ? [] : [url].flat();
  const config = urls.length > 0 ? undefined : loadConfig('master', configDir);
  const opts = config?.opts ?? new Dict();
  const closer = new AbortController();
  const control = await reachMaster(config, new URL('master-helper.js', import.meta.url), {
    needsMinions: true,
    isGuest: true,
    patienceMs: (patience ?? setting(opts, 'job_lost_seconds')) * 1000,
    signal: closer.signal,
    access: { urls, ca, proof: token === undefined ? login : { token } },
  });
  return clientOver(control, setting(opts, 'timeout'), () => closer.abort());
};
