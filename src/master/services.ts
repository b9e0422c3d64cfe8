// The parts of a master that work without listening. The daemon builds on them, and so do commands while it is down.
import { join } from 'node:path';
import { type Config, databaseUrl } from '../config/load.ts';
import { usesGit } from '../git/used.ts';
import { generateIdentity } from '../link/identity.ts';
import { Resolver } from '../link/resolver.ts';
import type { Engine } from '../store/engine.ts';
import { establishFact, readFact } from '../store/facts.ts';
import { Store } from '../store/store.ts';
import { BrineError, failureCodeOf, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { type Track, untracked } from '../system/stalls.ts';
import { FileServer } from './file-server.ts';
import type { GitKeeper } from './git-keeper.ts';
import { JobService } from './job-service.ts';
import { PillarService } from './pillar-service.ts';
import { Sessions } from './sessions.ts';
import { Throttle } from './throttle.ts';

export interface Services {
  readonly config: Config;
  readonly log: Logger;
  readonly track: Track;
  readonly store: Store;
  /** The master's private key and certificate. */
  readonly identity: string;
  readonly jobs: JobService;
  /** Absent where no setting names a git remote. */
  readonly git: GitKeeper | undefined;
  readonly files: FileServer;
  readonly pillar: PillarService;
  readonly sessions: Sessions;
  close(): Promise<void>;
}

export const OTHER_STORE_ADVICE = "Give this command the master's BRINE_DATABASE, or its present 'database' setting.";

export const sqliteFile = ({ folders }: Config) => join(folders.data, 'brine.db');

/** Each database's driver is loaded only where it is used. */
export async function engineFor(config: Config, log: Logger): Promise<Engine> {
  const url = databaseUrl(config);
  const throttle = new Throttle();
  const resolver = new Resolver((message) => throttle.allows(message) && log.warning(message));
  if (url) return (await import('../store/postgres.ts')).postgresEngine(url, resolver);
  return (await import('../store/sqlite.ts')).sqliteEngine(sqliteFile(config));
}

async function openStore(config: Config, log: Logger, track: Track): Promise<Store> {
  try {
    return await Store.open(await engineFor(config, log), track);
  } catch (error) {
    if (databaseUrl(config)) throw error;
    const code = failureCodeOf(error);
    throw new BrineError(
      code === 'internal' ? 'store.failed' : code,
      `cannot open ${sqliteFile(config)}: ${messageOf(error)}`,
    );
  }
}

export async function openServices(
  config: Config,
  log: Logger,
  helperScript: URL,
  track = untracked,
): Promise<Services> {
  const store = await openStore(config, log, track);
  let identity = await readFact(store.db, 'master_identity');
  if (identity === undefined) {
    const fresh = await generateIdentity();
    identity = await store.write((transaction) => establishFact(transaction, 'master_identity', fresh));
  }
  const git = usesGit(config.opts) ? new (await import('./git-keeper.ts')).GitKeeper(config, log, store) : undefined;
  const files = new FileServer(config, helperScript, identity, git);
  const pillar = new PillarService(config, log, helperScript, git);
  const close = () => {
    files.stop();
    pillar.stop();
    return store.close();
  };
  return {
    config,
    log,
    track,
    store,
    identity,
    git,
    files,
    pillar,
    close,
    jobs: new JobService(store, config.opts),
    sessions: new Sessions(),
  };
}
