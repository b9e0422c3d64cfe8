// Whether a master takes a connection as a syndic's.
import { setting } from '../../config/settings.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import type { Services } from '../services.ts';
import { lineageOf, LOOP } from './lineage.ts';

export { SyndicSession } from './syndic-session.ts';

export async function objectionToSyndic(
  services: Services,
  id: string,
  masterFingerprint: string | undefined,
): Promise<string | undefined> {
  const { opts } = services.config;
  if (masterFingerprint === undefined) return 'it did not say which master it relays for';
  if ((await lineageOf(services, services.store.db)).includes(masterFingerprint)) return LOOP;
  if (!setting(opts, 'order_masters'))
    return "it is a syndic, and the upper master does not have 'order_masters: True'";
  const isAllowed = setting(opts, 'allowed_syndics').some((pattern) => fnmatch(id, pattern));
  return isAllowed ? undefined : "it is a syndic, and is not in the upper master's 'allowed_syndics'";
}
