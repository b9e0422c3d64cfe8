// A store on each database.
import { join } from 'node:path';
import { Resolver } from '../../src/link/resolver.ts';
import { postgresEngine } from '../../src/store/postgres.ts';
import { sqliteEngine } from '../../src/store/sqlite.ts';
import { Store } from '../../src/store/store.ts';
import { scratch } from './context.ts';
import { startPostgres } from './servers.ts';

export async function openStore(t, engine) {
  const store = await Store.open(engine);
  t.onTestFinished(() => store.close());
  return store;
}

/** Each gives a maker of engines. */
export const DATABASES = {
  SQLite: async () => () => sqliteEngine(join(scratch(), 'brine.db')),
  async PostgreSQL(t) {
    const { url } = await startPostgres(t);
    return () => postgresEngine(url, new Resolver(() => {}));
  },
};
