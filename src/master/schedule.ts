// The masters' schedule. Each firing is a stored job, made in the transaction that moves the entry's time on.
import { randomUUID } from 'node:crypto';
import { checkedSpec } from '../client/submission.ts';
import { placeOf } from '../config/place.ts';
import { setting } from '../config/settings.ts';
import { decodeSpec, masterSpec } from '../link/job.ts';
import type { Entry } from '../schedule/entries.ts';
import { openRunSpecs, scheduledTimes, setScheduledTime } from '../store/schedules.ts';
import type { Db } from '../store/schema.ts';
import type { Chores } from './chores.ts';
import type { Services } from './services.ts';

const LOOK_MS = 500;
/** A firing that no master was there for is made up within this time, and otherwise left out. */
const GRACE_MS = 300_000;

export async function keepSchedule({ store, config, log, jobs }: Services, chores: Chores): Promise<void> {
  const schedule = setting(config.opts, 'schedule');
  if (schedule.size === 0) return;
  const { dueAfter, readSchedule } = await import('../schedule/entries.ts');
  const entries = readSchedule(schedule, (message) => log.error(message));
  for (const { name } of entries.filter(({ returners }) => returners)) {
    const advice = "On a master, use event_return for the tags 'salt/run/*/ret'";
    log.error(`${placeOf(schedule, name)}the 'returner' of the scheduled job '${name}' is not supported. ${advice}`);
  }
  // Masters whose settings differ during a change keep times of their own, and do not reset each other's.
  const keyOf = ({ name, timing }: Entry) => `${name} ${timing}`;
  const wanting = async (db: Db, now: number) => {
    const times = await scheduledTimes(db);
    const all = entries.map((entry) => ({ entry, dueAt: times.get(keyOf(entry))?.due_at }));
    return all.filter(({ dueAt }) => dueAt === undefined || (dueAt !== null && dueAt <= now));
  };
  chores.every(LOOK_MS, 'keeping its schedule', async () => {
    if ((await wanting(store.db, store.now())).length === 0) return;
    await store.write(async (transaction) => {
      const { db, now } = transaction;
      for (const { entry, dueAt } of await wanting(db, now)) {
        const isStart = !dueAt || now - dueAt > GRACE_MS;
        await setScheduledTime(transaction, { name: keyOf(entry), due_at: dueAfter(entry, now, { isStart }) ?? null });
        if (isStart || !entry.allows(now)) continue;
        const running = (await openRunSpecs(db)).filter((spec) => decodeSpec(spec).schedule === entry.name);
        if (running.length >= entry.maxRunning) {
          log.info(`The scheduled job '${entry.name}' is skipped: it has reached its maxrunning`);
          continue;
        }
        const spec = {
          ...masterSpec(`runner.${entry.fun}`, entry.arg, 'Schedule'),
          schedule: entry.name,
          metadata: entry.metadata,
        };
        await jobs.createRun(transaction, { spec: checkedSpec(spec), idempotencyKey: randomUUID() });
      }
    });
  });
}
