// `presence_events`. The last list that was announced is in the store, so that one master announces each change.
import { setting } from '../config/settings.ts';
import { dict } from '../lang/values.ts';
import { appendEvent } from '../store/events.ts';
import { readFact, setFact } from '../store/facts.ts';
import { listMinions } from '../store/minions.ts';
import type { Db } from '../store/schema.ts';
import type { Chores } from './chores.ts';
import type { Services } from './services.ts';

/** A minion that redials within this time is not announced as lost. */
const LOOK_MS = 2000;

export function announcePresence({ store, config }: Services, chores: Chores): void {
  if (!setting(config.opts, 'presence_events')) return;
  const everyMs = Math.max(1, setting(config.opts, 'loop_interval')) * 1000;
  const compare = async (db: Db, now: number) => {
    const before = new Set((await readFact(db, 'present'))?.split('\n').filter(Boolean));
    const isThere = (id: string, leftAt: number | null) =>
      leftAt === null || (before.has(id) && now - leftAt < LOOK_MS);
    const present = (await listMinions(db)).flatMap(({ id, left_at }) => (isThere(id, left_at) ? [id] : []));
    const arrived = present.filter((id) => !before.delete(id));
    const hasChanged = arrived.length + before.size > 0;
    const isDue = hasChanged || now - Number((await readFact(db, 'present_at')) ?? 0) >= everyMs;
    return { present, isDue, change: hasChanged && dict({ new: arrived, lost: [...before] }) };
  };
  chores.every(LOOK_MS, 'announcing presence', async () => {
    if (!(await compare(store.db, store.now())).isDue) return;
    await store.write(async (transaction) => {
      const { present, isDue, change } = await compare(transaction.db, transaction.now);
      if (!isDue) return;
      if (change) await appendEvent(transaction, 'salt/presence/change', change);
      await appendEvent(transaction, 'salt/presence/present', dict({ present }));
      await setFact(transaction, 'present', present.join('\n'));
      await setFact(transaction, 'present_at', String(transaction.now));
    });
  });
}
