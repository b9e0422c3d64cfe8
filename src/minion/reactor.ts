// Starts a job for each of the minion's own events that its `reactor` setting matches.
import { setting } from '../config/settings.ts';
import { fnmatch } from '../lang/fnmatch.ts';
import { Dict, dict, type Value } from '../lang/values.ts';
import { RateLimits } from '../reactor/rate-limits.ts';
import { readRules } from '../reactor/rules.ts';
import type { RoutineParts } from './routines.ts';

export function ownReactor({ config: { opts }, data: { id }, log, begin }: RoutineParts) {
  const [rules, limits] = [readRules(setting(opts, 'reactor'), (message) => log.error(message)), new RateLimits(opts)];
  let seq = 0;
  return (tag: string, data: Value): void => {
    const event = { seq: ++seq, at: performance.now(), minion: id };
    for (const rule of rules.filter(({ pattern }) => fnmatch(tag, pattern))) {
      const stop = limits.count(rule, event);
      if (stop?.isNews) log.error(`The reactor for '${rule.pattern}' skips the event '${tag}': ${stop.reason}`);
      const arg = [[...rule.files], tag, data instanceof Dict ? data : dict({ data })];
      if (!stop) begin({ fun: 'reactor.react', arg, user: 'Reactor' }, true);
    }
  };
}
