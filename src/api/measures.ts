// Prometheus metrics. Those about the fleet come from the store, so every master gives the same.
import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import { str } from '../lang/repr.ts';
import { decodeDict } from '../link/codec.ts';
import { FINAL_STATUSES, OPEN_STATUSES } from '../link/job.ts';
import type { Services } from '../master/services.ts';
import { firstEventSeq, lastEventSeq } from '../store/events.ts';
import { countByStatus, countMinions, deliveryTimes, departuresBetween } from '../store/figures.ts';

const RECENT_MS = 300_000;
const MAX_DELIVERIES = 20_000;
const EVENTS_AT_ONCE = 20_000;

/** A reason is a sentence that may hold an address or a minion's own words, and a label must have few values. */
const REASONS = Object.entries({
  master_stopped: /master was stopped|its master/,
  minion_stopped: /minion was stopped/,
  key_changed: /its key/,
  superseded: /newer connection|supersed|no longer counts/,
  address_changed: /address/,
  silent: /heartbeats|stopped reading/,
  protocol_error: /protocol error/,
  connection_lost: /connection/,
  other: /^/,
});

/** Returns the way to scrape. */
export async function startMeasuring({ store, sessions }: Services) {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 50 });
  const declared = (name: string, help: string, ...labelNames: string[]) => ({
    name: `brine_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const accepted = new Gauge(declared('minions', 'Minions that are accepted, or behind a syndic.'));
  const connected = new Gauge(declared('minions_connected', 'Minions that are connected to any master.'));
  const held = new Gauge(declared('master_connections', 'Minions that are connected to this master.'));
  const jobs = new Gauge(declared('jobs', 'Jobs that are kept, once for each targeted minion.', 'status'));
  const queue = new Gauge(declared('queue_depth', 'Deliveries that no minion has acknowledged.'));
  const delivery = new Gauge(
    declared('delivery_seconds', 'From release to acknowledgement, in the last five minutes.', 'quantile'),
  );
  const reconnects = new Counter(declared('reconnects_total', "Minions' connections that ended.", 'reason'));
  for (const [reason] of REASONS) reconnects.inc({ reason }, 0);
  let cursor = ((await firstEventSeq(store.db)) ?? 1) - 1;

  return async () => {
    const { db } = store;
    const fleet = await countMinions(db);
    accepted.set(fleet.accepted);
    connected.set(fleet.connected);
    held.set(sessions.countDaemons(''));
    const counts = new Map((await countByStatus(db)).map(({ status, count }) => [status, count]));
    for (const status of [...OPEN_STATUSES, ...FINAL_STATUSES]) jobs.set({ status }, counts.get(status) ?? 0);
    queue.set((counts.get('queued') ?? 0) + (counts.get('sent') ?? 0));
    const since = new Date(store.now() - RECENT_MS).toISOString().replace(/\D/g, '');
    const times = (await deliveryTimes(db, since, MAX_DELIVERIES)).sort((a, b) => a - b);
    for (const quantile of [0.5, 0.9, 0.99, 1])
      delivery.set({ quantile }, (times[Math.ceil(quantile * times.length) - 1] ?? NaN) / 1000);
    for (const last = await lastEventSeq(db); cursor < last; await new Promise(setImmediate)) {
      const from = cursor;
      for (const { data } of await departuresBetween(db, from, (cursor = Math.min(last, from + EVENTS_AT_ONCE)))) {
        const said = str((data && decodeDict(data).get('reason')) ?? '');
        reconnects.inc({ reason: REASONS.find(([, pattern]) => pattern.test(said))![0] });
      }
    }
    return { type: registry.contentType, text: await registry.metrics() };
  };
}
