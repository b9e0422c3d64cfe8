import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { Resolver } from '../../src/link/resolver.ts';
import { readFact, setFact } from '../../src/store/facts.ts';
import { postgresEngine } from '../../src/store/postgres.ts';
import { Store } from '../../src/store/store.ts';
import { startRelay } from '../helpers/relay.ts';
import { startPostgres } from '../helpers/servers.ts';

async function open(t, url) {
  const store = await Store.open(postgresEngine(url, new Resolver(() => {})));
  t.onTestFinished(() => store.close());
  return store;
}

describe.concurrent('connections to PostgreSQL', () => {
  test('are all replaced once one is silently dropped, while a query that is only slow is waited for', async (t) => {
    const { url } = await startPostgres(t);
    const relay = await startRelay(t, Number(new URL(url).port));
    const [direct, { db }] = [await open(t, url), await open(t, `postgres://brine@${relay.address}/postgres`)];
    const nap = (seconds, through = db) => sql`select 1 as one from pg_sleep(${seconds})`.execute(through);
    const slow = nap(4, direct.db);
    await Promise.all([0, 0, 0].map((seconds) => nap(seconds)));
    relay.mute('up', 'down');
    await expect(nap(0)).rejects.toThrow(/is unavailable: .* has fallen silent/);
    expect((await nap(0)).rows).toEqual([{ one: 1 }]);
    expect((await slow).rows).toEqual([{ one: 1 }]);
  });

  test("let a writer see the turn before its own, whatever the server's default isolation", async (t) => {
    const url = `${(await startPostgres(t)).url}?options=${encodeURIComponent('-c default_transaction_isolation=serializable')}`;
    const [first, second] = [await open(t, url), await open(t, url)];
    let seen;
    await first.write(async (transaction) => {
      await setFact(transaction, 'survey_wanted_at', '1');
      seen = second.write(({ db }) => readFact(db, 'survey_wanted_at'));
      await sleep(300);
    });
    expect(await seen).toBe('1');
  });
});
