// `event_return`. Each returner reads the log at its own pace, so one that is down loses nothing and holds nothing up.
import { setting } from '../config/settings.ts';
import { fnmatch } from '../lang/fnmatch.ts';
import { Dict } from '../lang/values.ts';
import { mayHaveReturners, requireReturner, sendTo } from '../returners/index.ts';
import { Options, Rejected } from '../returners/returner.ts';
import { OwnReturners } from '../runtime/own-returners.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import { payloadOf } from './event-feed.ts';
import type { Reader } from './log-reader.ts';
import type { Services } from './services.ts';

export function eventReturners({ config, store, log }: Services): Reader[] {
  const { opts } = config;
  const own = new OwnReturners(config, log, {
    id: setting(opts, 'master_id') ?? 'master',
    grains: new Dict(),
    pillar: new Dict(),
  });
  const [only, never] = [setting(opts, 'event_return_whitelist'), setting(opts, 'event_return_blacklist')];
  const isIn = (patterns: string[], tag: string) => patterns.some((pattern) => fnmatch(tag, pattern));
  return setting(opts, 'event_return')
    .filter(Boolean)
    .map((name) => {
      // One that is not synced yet must not keep the master, which does the syncing, from starting.
      if (!mayHaveReturners(opts)) requireReturner(name, config);
      let lastSent = 0;
      return {
        name: `returner ${name}`,
        what: `returning events to ${name}`,
        wants: (tag) => (only.length === 0 || isIn(only, tag)) && !isIn(never, tag),
        async take(events) {
          for (const event of events.filter(({ seq }) => seq > lastSent)) {
            const data = await payloadOf(store.db, event);
            try {
              if (data)
                await sendTo(name, { kind: 'event', tag: event.tag, data }, new Options(name, [opts]), own.find(name));
            } catch (error) {
              if (!(error instanceof Rejected))
                throw new BrineError('function.failed', `${messageOf(error)}. Trying again`);
              log.error(`The returner ${name} refused the event '${event.tag}': ${error.message}`);
            }
            lastSent = event.seq;
          }
        },
      };
    });
}
