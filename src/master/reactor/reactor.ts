// Reacts to events. A reaction's jobs commit together with the reactor's cursor, so each event causes them once.
import { setting } from '../../config/settings.ts';
import { type Dict, dict } from '../../lang/values.ts';
import { decodeDict, encodeValue } from '../../link/codec.ts';
import { StoreUnavailable } from '../../store/engine.ts';
import { appendEvent, type EventRow } from '../../store/events.ts';
import { depthOf } from '../../store/jobs.ts';
import type { Transaction } from '../../store/store.ts';
import { messageOf } from '../../system/failure.ts';
import { payloadOf } from '../event-feed.ts';
import { HelperProcess } from '../helper-process.ts';
import type { Reader } from '../log-reader.ts';
import type { Services } from '../services.ts';
import { Throttle } from '../throttle.ts';
import { RateLimits } from '../../reactor/rate-limits.ts';
import { prepareReaction } from './reactions.ts';
import { hears, readRules, type Rule } from '../../reactor/rules.ts';

type Work = (transaction: Transaction) => Promise<unknown>;

const RENDER_MS = 30_000;
/** A chain this long, of reactions to what reactions caused, is a loop. */
const MAX_DEPTH = 50;

export class Reactor implements Reader {
  readonly name = 'reactor';
  readonly what = 'reacting to events';
  readonly rules: readonly Rule[];
  readonly #helper: HelperProcess;
  readonly #limits: RateLimits;
  readonly #throttle = new Throttle();

  constructor(
    private readonly services: Services,
    helperScript: URL,
    /** A reaction to a key may look for its file. */
    private readonly updateKeyFolder: () => Promise<void>,
  ) {
    const { config, log } = services;
    this.rules = readRules(setting(config.opts, 'reactor'), (message) => log.error(message));
    this.#limits = new RateLimits(config.opts);
    this.#helper = new HelperProcess(helperScript, config, { idleMs: 600_000, timeoutMs: RENDER_MS, concurrency: 1 });
  }

  wants(tag: string): boolean {
    return this.rules.some((rule) => hears(rule, tag));
  }

  async take(events: readonly EventRow[]): Promise<(transaction: Transaction) => Promise<void>> {
    await this.updateKeyFolder();
    const works: Work[] = [];
    for (const event of events)
      for (const rule of this.rules) if (hears(rule, event.tag)) works.push(...(await this.#react(event, rule)));
    return async (transaction) => {
      for (const work of works) await work(transaction);
    };
  }

  stop(): void {
    this.#helper.stop();
  }

  async #react(event: EventRow, rule: Rule): Promise<Work[]> {
    const { store, jobs } = this.services;
    const depth = 1 + (event.jid === null ? 0 : await depthOf(store.db, event.jid));
    const skip = ({ reason, isNews }: { reason: string; isNews: boolean }) => {
      const message = `The reactor for '${rule.pattern}' skips the event '${event.tag}': ${reason}`;
      return isNews ? this.#report('limited', event, rule, message, dict({ reason })) : [];
    };
    if (depth > MAX_DEPTH) return skip({ reason: `it ends a chain of ${MAX_DEPTH} reactions`, isNews: true });
    const flood = this.#limits.count(rule, event);
    if (flood) return skip(flood);
    const data = await payloadOf(store.db, event);
    if (!data) return [];

    const failure = (file: string | null, error: string) =>
      this.#report('failed', event, rule, `A reaction to '${event.tag}' failed: ${error}`, dict({ file, error }));
    const { reactions, errors } = await this.#helper
      .request('reactor.render', { files: [...rule.files], tag: event.tag, data: encodeValue(data) })
      .catch((error) => ({
        reactions: [],
        errors: [{ file: null, message: `${rule.files.join(', ')}: ${messageOf(error)}` }],
      }));
    const mayBeEcho = reactions.length > 0 && event.tag.startsWith('salt/beacon/');
    const echo =
      mayBeEcho && this.#limits.countEcho(rule, `${event.tag} ${Buffer.from(event.data ?? []).toString('base64')}`);
    if (echo) return skip(echo);
    const works = errors.flatMap(({ file, message }) => failure(file, message));
    for (const [index, { file, place, fun, options }] of reactions.entries()) {
      try {
        const key = `reaction/${event.at}/${event.seq}/${this.rules.indexOf(rule)}/${index}`;
        const warn = (message: string) => this.#warn(`${place}: ${message}`);
        works.push(await prepareReaction(jobs, fun, decodeDict(options), { key, depth, warn }));
      } catch (error) {
        if (error instanceof StoreUnavailable) throw error;
        works.push(...failure(file, `${place}: ${messageOf(error)}`));
      }
    }
    return works;
  }

  #warn(message: string): void {
    if (this.#throttle.allows(message)) this.services.log.warning(message);
  }

  #report(
    what: 'failed' | 'limited',
    { tag, minion, jid }: EventRow,
    rule: Rule,
    message: string,
    details: Dict,
  ): Work[] {
    if (this.#throttle.allows(message)) this.services.log.error(message);
    // A rule that matches these reports must not be able to cause more of them.
    if (tag.startsWith('brine/reactor/')) return [];
    const data = dict({ rule: rule.pattern, tag, id: minion });
    for (const [name, value] of details) data.set(name, value);
    return [(transaction) => appendEvent(transaction, `brine/reactor/${what}`, data, what === 'failed' ? { jid } : {})];
  }
}
