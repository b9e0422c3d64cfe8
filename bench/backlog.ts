// Two masters with the same fleet, of which one has a backlog and a long history. Pings alternate between them.
import { join } from 'node:path';
import { encodeValue } from '../src/link/codec.ts';
import { createJob } from '../src/store/jobs.ts';
import { enrolMinion } from '../src/store/minions.ts';
import { sqliteEngine } from '../src/store/sqlite.ts';
import { Store } from '../src/store/store.ts';
import { recordAnswers } from '../src/store/answers.ts';
import { claimDeliveries } from '../src/store/assignments.ts';
import { Fleet } from '../test/helpers/fleet.ts';
import { median, repeated, report, timed } from './measure.ts';
import { ping, simulate, startMaster } from './rig.ts';

const [MINIONS, QUEUED, RESULTS] = [1000, 100_000, 1_000_000];
const DAY_MS = 86_400_000;

const ids = (prefix) => Array.from({ length: MINIONS }, (_, index) => `${prefix}${index}`);
const spec = { fun: 'test.ping', arg: [], tgt: '*', tgtType: 'glob', user: 'bench', metadata: null };

/** Through the store's own functions, while the master is down. */
async function fill(master) {
  const store = await Store.open(sqliteEngine(join(master.data, 'brine.db')));
  const [online, offline] = [ids('sim'), ids('off')];
  const answer = { status: 'succeeded', retcode: 0, value: encodeValue(true) };
  await store.write(async (transaction) => {
    for (const id of [...online, ...offline]) await enrolMinion(transaction, id);
    const connected = transaction.db.updateTable('minions').where('id', 'like', 'sim%');
    await connected.set({ left_at: null, epoch: 1 }).execute();
    const holders = online.map((id) => ({ id, epoch: 1 }));
    for (let done = 0; done < RESULTS; done += MINIONS) {
      await createJob(transaction, { spec, minions: online, ttl: DAY_MS });
      const sent = await claimDeliveries(transaction, holders);
      await recordAnswers(
        transaction,
        sent.map(({ jid, minion }) => ({ jid, minion, answer, epoch: 1 })),
      );
    }
    await connected.set({ left_at: transaction.now }).execute();
    for (let done = 0; done < QUEUED; done++)
      await createJob(transaction, { spec, minions: [offline[done % MINIONS]], ttl: DAY_MS });
  });
  await store.close();
}

export async function backlog(run) {
  const fleet = new Fleet(run);
  await fill(await fleet.master({}, 'full'));
  const masters = [await startMaster(fleet, {}, 'empty'), await startMaster(fleet, {}, 'full')];
  for (const { address, name } of masters) await simulate(fleet, address, MINIONS, { name });
  for (const [target, count, rounds] of [
    ['sim*', MINIONS, 41],
    ['sim1?', 10, 401],
  ]) {
    const times = [[], []];
    for (let round = 0; round < rounds; round++)
      for (const [index, master] of masters.entries())
        times[index].push(await timed(() => ping(master, target, count)));
    const [empty, full] = times.map(median);
    report(`Ping of ${count}, with an empty store`, empty, 'ms');
    report(`With ${QUEUED} jobs queued and ${RESULTS} results`, full, 'ms');
    report('Slower by', 100 * (full / empty - 1), '%');
  }
  const idle = await repeated(1, masters[1].daemon.pid, () => new Promise((resolve) => setTimeout(resolve, 20_000)));
  report('CPU of that master while idle', (100 * idle.cpu) / idle.wall, '% of a core');
}
