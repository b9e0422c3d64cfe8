// Who a syndic is to its upper master, and the settings that it dials with.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { type Config, loadConfig } from '../../config/load.ts';
import { setting } from '../../config/settings.ts';
import { Dict } from '../../lang/values.ts';
import { idProblem } from '../../link/protocol.ts';
import { minionId } from '../../minion/id.ts';
import { loadOrCreateIdentity } from '../../minion/keys.ts';
import { establishFact, readFact, setFact } from '../../store/facts.ts';
import { BrineError, messageOf } from '../../system/failure.ts';
import type { Services } from '../services.ts';

const credentialsSchema = z.object({ id: z.string(), identity: z.string() });
export type Credentials = z.output<typeof credentialsSchema>;

/** The master's settings as the link reads them. The upper master's key is pinned in the master's own data folder. */
export function dialling(config: Config): Config {
  const opts = new Dict([...config.opts])
    .set('master', setting(config.opts, 'syndic_master'))
    .set('master_port', setting(config.opts, 'syndic_master_port'))
    .set('master_finger', setting(config.opts, 'syndic_finger'))
    .set('open_mode', false);
  return { ...config, opts };
}

/** As in Salt, a syndic shares the id and key of the minion that is configured beside it, if there is one. */
async function ofThisHostsMinion({ folders }: Config): Promise<Credentials | undefined> {
  if (!['minion', 'minion.d'].some((name) => existsSync(join(folders.config, name)))) return undefined;
  try {
    const minion = loadConfig('minion', folders.config);
    return { id: await minionId(minion, { remember: true }), identity: await loadOrCreateIdentity(minion) };
  } catch (error) {
    const advice = "Set 'syndic_id' to have it use the master's own key";
    throw new BrineError(
      'config.invalid',
      `the syndic cannot use the id and key of this host's minion: ${messageOf(error)}. ${advice}`,
    );
  }
}

function checked(credentials: Credentials): Credentials {
  const problem = idProblem(credentials.id);
  if (!problem) return credentials;
  throw new BrineError(
    'config.invalid',
    `the syndic's id '${credentials.id}' cannot be used: ${problem}. Correct 'syndic_id'`,
  );
}

/** They are kept in the store, so that all masters of a cluster are the same syndic: the one that the first was. */
export async function syndicCredentials({ config, store, identity }: Services): Promise<Credentials> {
  const id = setting(config.opts, 'syndic_id');
  if (id !== null) return checked({ id, identity });
  const { isShared } = store.engine;
  let stored = await readFact(store.db, 'syndic_credentials');
  const minion = isShared && stored !== undefined ? undefined : await ofThisHostsMinion(config);
  if (minion || stored === undefined) {
    const own = JSON.stringify(checked(minion ?? { id: await minionId(config), identity }));
    stored = await store.write(async (transaction) => {
      if (!isShared) await setFact(transaction, 'syndic_credentials', own);
      return establishFact(transaction, 'syndic_credentials', own);
    });
  }
  return credentialsSchema.parse(JSON.parse(stored));
}
