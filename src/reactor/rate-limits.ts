// How many events each rule reacts to in a minute, for each sender. A fleet that starts at once is thus not a loop.
import { createHash } from 'node:crypto';
import { setting } from '../config/settings.ts';
import type { Dict } from '../lang/values.ts';
import type { Rule } from './rules.ts';

const WINDOW_MS = 60_000;
/** A loop through a beacon is too slow for the general limit, and no job is recorded as the cause of its events. */
const MAX_ECHOES = 20;

export class RateLimits {
  readonly #counts = new Map<string, number>();
  #windowEnd = 0;
  /** Events that are taken again after a failed commit are not counted again. */
  readonly #lastCounted = new Map<Rule, number>();

  constructor(private readonly opts: Dict) {}

  /** Undefined if the rule may react. `isNews` is set for the first event over the limit. */
  count(
    rule: Rule,
    { seq, at, minion }: { seq: number; at: number; minion: string | null },
  ): { reason: string; isNews: boolean } | undefined {
    // By the events' own times, so that catching up after an outage does not look like a burst.
    if (at >= this.#windowEnd) {
      this.#counts.clear();
      this.#windowEnd = at + WINDOW_MS;
    }
    const key = `${minion}\0${rule.pattern}`;
    const count = (this.#counts.get(key) ?? 0) + Number(seq > (this.#lastCounted.get(rule) ?? 0));
    this.#counts.set(key, count);
    this.#lastCounted.set(rule, Math.max(seq, this.#lastCounted.get(rule) ?? 0));
    const limit =
      setting(this.opts, 'reactor_rate_limits').get(rule.pattern) ?? setting(this.opts, 'reactor_rate_limit');
    if (limit === 0 || count <= limit) return undefined;
    return {
      reason: `it has had ${limit} from ${minion ?? 'the master'} within a minute`,
      isNews: count === limit + 1,
    };
  }

  /** After `count`, for a beacon's event that has led to reactions. `report` is the same for the same event. */
  countEcho(rule: Rule, report: string): { reason: string; isNews: boolean } | undefined {
    if (setting(this.opts, 'reactor_rate_limits').has(rule.pattern) || !setting(this.opts, 'reactor_rate_limit'))
      return undefined;
    const key = `${rule.pattern}\0${createHash('sha256').update(report).digest('base64')}`;
    const count = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, count);
    if (count <= MAX_ECHOES) return undefined;
    return {
      reason: `it has reacted to the same report ${MAX_ECHOES} times within a minute`,
      isNews: count === MAX_ECHOES + 1,
    };
  }
}
