// The parts of a master that work without listening. The daemon builds on them, and so do commands while it is down.
import { join } from 'node:path';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { generateIdentity } from '../link/identity.ts';
import { establishFact, readFact } from '../store/facts.ts';
import { sqliteDialect } from '../store/sqlite.ts';
import { Store } from '../store/store.ts';
import { BrineError, failureCodeOf, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { FileServer } from './file-server.ts';
import { JobService } from './job-service.ts';
import { PillarService } from './pillar-service.ts';
import { Sessions } from './sessions.ts';

export interface Services {
  readonly config: Config;
  readonly log: Logger;
  readonly store: Store;
  /** The master's private key and certificate. */
  readonly identity: string;
  readonly jobs: JobService;
  readonly files: FileServer;
  readonly pillar: PillarService;
  readonly sessions: Sessions;
  close(): Promise<void>;
}

async function openStore({ opts, folders }: Config): Promise<Store> {
  if (setting(opts, 'database') ?? process.env.BRINE_DATABASE) {
    throw new BrineError(
      'unsupported',
      "the setting 'database' is not supported: the store is SQLite, in the master's data folder",
    );
  }
  const file = join(folders.data, 'brine.db');
  try {
    return await Store.open(sqliteDialect(file));
  } catch (error) {
    const code = failureCodeOf(error);
    throw new BrineError(code === 'internal' ? 'store.failed' : code, `cannot open ${file}: ${messageOf(error)}`);
  }
}

export async function openServices(config: Config, log: Logger, helperScript: URL): Promise<Services> {
  const store = await openStore(config);
  let identity = await readFact(store.db, 'master_identity');
  if (identity === undefined) {
    const fresh = await generateIdentity();
    identity = await store.write((transaction) => establishFact(transaction, 'master_identity', fresh));
  }
  const files = new FileServer(config, helperScript);
  const pillar = new PillarService(config, log, helperScript);
  const close = () => {
    files.stop();
    pillar.stop();
    return store.close();
  };
  return {
    config,
    log,
    store,
    identity,
    files,
    pillar,
    close,
    jobs: new JobService(store, config.opts),
    sessions: new Sessions(),
  };
}
