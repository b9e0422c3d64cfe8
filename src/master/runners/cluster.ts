// The `cluster` runner: the masters that share this store.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { setFact } from '../../store/facts.ts';
import { countMinionsByMaster, liveMasters } from '../../store/masters.ts';
import type { Store } from '../../store/store.ts';
import { formatTime } from '../../system/time.ts';
import { hierarchyOverview } from '../syndic/overview.ts';
import { defineRunner } from './declare.ts';

const POLL_MS = 200;
const digestsSchema = z.record(z.string(), z.string());

/** Asks every master to read its trees now, and returns the masters once all have or the time is up. */
async function survey(store: Store, patienceMs: number) {
  const askedAt = await store.write(async (transaction) => {
    await setFact(transaction, 'survey_wanted_at', String(transaction.now));
    return transaction.now;
  });
  for (const deadline = performance.now() + patienceMs; ; await sleep(POLL_MS)) {
    const masters = (await liveMasters(store.db, store.now())).map(({ trees, surveyed_at, ...master }) => ({
      ...master,
      digests: trees !== null && (surveyed_at ?? 0) >= askedAt ? digestsSchema.parse(JSON.parse(trees)) : undefined,
    }));
    if (masters.every(({ digests }) => digests) || performance.now() > deadline) return masters;
  }
}

const status = defineRunner({
  name: 'cluster.status',
  doc: 'Show the running masters, how many minions each holds, and whether their state and pillar trees differ.',
  example: 'cluster.status',
  params: { timeout: p.number.default(15) },
  async run({ store, config }, { timeout }) {
    const masters = await survey(store, timeout * 1000);
    const counts = await countMinionsByMaster(store.db);
    const shown = new Dict();
    for (const { id, name, version, started_at, digests } of masters) {
      const isNamesake = masters.some((other) => other.name === name && other.id !== id);
      const trees = digests ? new Dict(Object.entries(digests)) : null;
      const details = dict({ minions: counts.get(id) ?? 0, version, started_at: formatTime(started_at), trees });
      shown.set(isNamesake ? `${name} (${id.slice(0, 8)})` : name, details);
    }
    const known = masters.flatMap(({ digests }) => (digests ? [digests] : []));
    const names = new Set(known.flatMap((digests) => Object.keys(digests)));
    const differing = [...names].filter((name) => known.some((digests) => digests[name] !== known[0]?.[name])).sort();
    return dict({
      database: store.engine.label,
      masters: shown,
      // None: those that answered agree, but not all did.
      trees_differ: differing.length > 0 || (known.length === masters.length ? false : null),
      differing_trees: differing,
      ...(await hierarchyOverview({ store, config }, masters.length > 0)),
    });
  },
});

export const clusterRunners = [status];
