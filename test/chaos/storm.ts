// A cluster that is given jobs while faults are dealt to it. The seed fixes the jobs and the faults, not their timing.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { connectToMaster } from '../../src/client/connection.ts';
import { loadConfig } from '../../src/config/load.ts';
import { decodeSpec, encodeSpec } from '../../src/link/job.ts';
import { toValue } from '../helpers/context.ts';
import { Fleet } from '../helpers/fleet.ts';
import { until } from '../helpers/processes.ts';
import { startRelay } from '../helpers/relay.ts';
import { startHaproxy, startPostgres } from '../helpers/servers.ts';

const STATES = `{% for step in ['a', 'b'] %}
{{ step }}:
  cmd.run:
    - name: echo {{ pillar.key }}{{ step }} >>@/marks/$MINION; sleep .2
{% endfor %}`;
/** More open jobs than this only measure how long two cores take to start processes. */
const MAX_OPEN = 60;
const CALLERS = 5;

function seeded(seed) {
  let state = seed;
  const next = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const pick = (items) => items[Math.floor(next() * items.length)];
  const shuffled = (items) =>
    items
      .map((item) => [next(), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  return { next, pick, shuffled, between: (least, most) => least + next() * (most - least) };
}

export class Storm {
  /** The key of each job that a master accepted, by job id. */
  accepted = new Map();
  refusals = 0;
  /** How often each fault was dealt. */
  dealt = {};
  #keys = 0;
  #busy = new Set();

  static async gather(t, { minions, seed, minionDist }) {
    const storm = new Storm();
    const [postgres, fleet] = [await startPostgres(t), new Fleet(t, { 'salt/marks.sls': STATES, 'marks/.keep': '' })];
    Object.assign(storm, { postgres, fleet, seed, masters: [], minions: [] });
    for (const name of ['m1', 'm2', 'm3']) storm.masters.push(await fleet.master({ database: postgres.url }, name));
    await Promise.all(storm.masters.map((master) => master.start().ready()));
    const { port } = await startHaproxy(t, storm.masters, { lines: ['option httpchk GET /readyz'] });
    for (let index = 0; index < minions; index++) {
      const [id, relay] = [`n${index}`, await startRelay(t, port)];
      const options = { env: { MINION: id }, dist: minionDist };
      storm.minions.push(Object.assign(fleet.minion(id, relay.address, {}, options), { relay }).start());
    }
    await storm.masters[0].hasPresent(...storm.minions.map(({ name }) => name));
    return storm;
  }

  async query(text) {
    const client = new pg.Client({ connectionString: this.postgres.url }).on('error', () => {});
    try {
      await client.connect();
      return (await client.query(text)).rows;
    } finally {
      await client.end();
    }
  }

  async #openCount() {
    const open = "select count(*) from assignments where status in ('queued', 'sent', 'running')";
    return Number((await this.query(open))[0].count);
  }

  /** Keeps trying, on one master after another and under one idempotency key, as a careful client would. */
  async #submit(targets, { isStateRun = false, ttlMs = 60_000, batch, firstMaster = 0 } = {}) {
    const key = `k${this.#keys++}`;
    const call = isStateRun
      ? { fun: 'state.apply', arg: ['marks', toValue({ __kwarg__: true, queue: true, pillar: { key } })] }
      : { fun: 'cmd.run', arg: [`echo ${key} >>${this.fleet.path('marks')}/$MINION; sleep .2`] };
    const spec = encodeSpec({ ...call, tgt: targets, tgtType: 'list', user: 'chaos', metadata: key });
    const submission = { spec, idempotencyKey: randomUUID(), ttlMs, waitForGone: true, batch };
    for (let attempt = firstMaster; ; attempt++) {
      const master = this.masters[attempt % this.masters.length];
      const asking = this.#control(master).then((control) => control('job.submit', submission));
      // A frozen master is given up on, and finds the request when it wakes.
      const reply = await Promise.race([asking.catch(() => void delete master.control), sleep(2000)]);
      if (reply) return this.accepted.set(reply.jid, key);
      this.refusals++;
      await sleep(200);
    }
  }

  async #control(master) {
    return (master.control ??= await connectToMaster(loadConfig('master', master.folder), { patienceMs: 0 }));
  }

  #faults(random) {
    const down = (host, stop) => {
      const ms = random.between(200, 3000);
      return [host, () => stop(host).then(() => sleep(ms).then(() => host.start()))];
    };
    const freeze = (master, ms) => [
      master,
      async () => {
        master.daemon.kill('SIGSTOP');
        await sleep(ms);
        master.daemon.kill('SIGCONT');
      },
    ];
    const [master, minion] = [() => random.pick(this.masters), () => random.pick(this.minions)];
    /** The job that follows makes sure that there is something to lose. */
    const onLink = ({ relay, name }, harm) => [relay, () => Promise.all([harm(relay), this.#submit([name])])];
    return {
      'kill a master': () => down(master(), (host) => host.stop('SIGKILL')),
      'drain a master': () => down(master(), (host) => host.stop()),
      'freeze a master briefly': () => freeze(master(), random.between(500, 5000)),
      'freeze a master past its lease': () => freeze(master(), 14_000),
      "kill a minion's daemon": () => down(minion(), (host) => host.stop('SIGKILL')),
      'kill all of a minion': () => down(minion(), (host) => host.killAll()),
      'restart the database': () => {
        const mode = random.pick(['fast', 'immediate']);
        return [this.postgres, () => this.postgres.stop(mode).then(this.postgres.start)];
      },
      'cut a link': () => onLink(minion(), (relay) => sleep(150).then(relay.cut)),
      "drop a minion's packets": () => onLink(minion(), (relay) => relay.mute('up')),
      'drop all packets of a link': () => onLink(minion(), (relay) => relay.mute('up', 'down')),
    };
  }

  async #deal(isOver) {
    const random = seeded(this.seed + 1);
    const [faults, underWay] = [this.#faults(random), []];
    const names = Object.keys(faults);
    while (!isOver() || names.some((name) => !this.dealt[name])) {
      for (const name of random.shuffled(names)) {
        const [target, inflict] = faults[name]();
        await sleep(random.between(300, 2000));
        if (this.#busy.has(target)) continue;
        this.#busy.add(target);
        this.dealt[name] = (this.dealt[name] ?? 0) + 1;
        underWay.push(inflict().then(() => this.#busy.delete(target)));
      }
    }
    await Promise.all(underWay);
  }

  /** Returns when the faults are over and the cluster has had its time to settle. */
  async rage(jobs) {
    const random = seeded(this.seed);
    const ids = this.minions.map(({ name }) => name);
    const batch = { size: 1, isPercent: false, waitMs: 0, failhard: false };
    const waiting = Array.from({ length: jobs }, () => ({
      targets: random.shuffled(ids).slice(0, random.pick([1, 1, 1, 2, 3])),
      isStateRun: random.next() < 0.2,
      ttlMs: random.pick([300, 3000, 60_000, 60_000]),
      batch: random.next() < 0.1 ? batch : undefined,
      firstMaster: random.pick([0, 1, 2]),
      pauseMs: random.between(0, 1500),
    }));
    const caller = async () => {
      for (let job; (job = waiting.shift()); await sleep(job.pauseMs)) {
        await this.#submit(job.targets, job);
        while ((await this.#openCount().catch(() => 0)) > MAX_OPEN) await sleep(500);
      }
    };
    await Promise.all([this.#deal(() => waiting.length === 0), ...Array.from({ length: CALLERS }, caller)]);
    // What is still open after this is for the checker to report.
    await until(async () => (await sleep(500), await this.#openCount()) === 0, 90_000).catch(() => {});
  }

  async evidence() {
    const rows = await this.query('select jid, minion, status, spec from assignments join jobs using (jid)');
    const assignments = rows.map(({ spec, ...row }) => {
      const { fun, metadata: key } = decodeSpec(spec);
      return { ...row, key, marks: fun === 'cmd.run' ? [key] : [`${key}a`, `${key}b`] };
    });
    const marks = new Map(this.minions.map(({ name }) => [name, this.fleet.lines(`marks/${name}`)]));
    return { accepted: this.accepted, assignments, marks };
  }
}
