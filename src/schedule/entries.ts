// The entries of a schedule, on a minion or a master: what each runs, and when it is next due.
import { Cron } from 'croner';
import { placeOf } from '../config/place.ts';
import { joinArguments } from '../lang/arguments.ts';
import { repr, str } from '../lang/repr.ts';
import { didYouMean } from '../lang/suggest.ts';
import { asList, Dict, isNumber, isTruthy, toNumber, type Value } from '../lang/values.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import { readMoment, readWhen } from './times.ts';

export interface Entry {
  readonly name: string;
  readonly fun: string;
  readonly arg: Value[];
  readonly isEnabled: boolean;
  readonly maxRunning: number;
  readonly runsOnStart: boolean;
  readonly isRecorded: boolean;
  readonly metadata: Value;
  readonly returners: { names: string[]; config: string | undefined; kwargs: Dict | undefined } | undefined;
  /** Differs whenever the timing does. */
  readonly timing: string;
  /** Without splay. Undefined if it never comes again. */
  nextAfter(ms: number): number | undefined;
  splayMs(): number;
  /** Whether `after`, `until`, `range` and `skip_during_range` let it run then. */
  allows(ms: number): boolean;
}

const UNIT_MS = { seconds: 1000, minutes: 60_000, hours: 3_600_000, days: 86_400_000 };
const TIMING = [...Object.keys(UNIT_MS), 'cron', 'when', 'once', 'once_fmt', 'splay'];
export const ENTRY_KEYS = [
  ...TIMING,
  ...`function args kwargs enabled maxrunning run_on_start return_job metadata returner return_config return_kwargs after
  until range skip_during_range name jid_include persist`.split(/\s+/),
];

function invalid(reason: string): BrineError {
  return new BrineError('argument.invalid', reason);
}

function amount(entry: Dict, key: string): number | undefined {
  const given = entry.get(key) ?? null;
  const number = isNumber(given) ? toNumber(given) : typeof given === 'string' && given.trim() ? Number(given) : NaN;
  if (given === null || number >= 0) return given === null ? undefined : number;
  throw invalid(`'${key}' must be a number that is not negative, not ${repr(given)}`);
}

function dictOf(entry: Dict, key: string): Dict | undefined {
  const given = entry.get(key) ?? undefined;
  if (given === undefined || given instanceof Dict) return given;
  throw invalid(`'${key}' must be a dict`);
}

function readCron(text: string): Entry['nextAfter'] {
  // As in Salt, a sixth field is the seconds, which croner wants first.
  const fields = text.trim().split(/\s+/);
  try {
    const cron = new Cron(fields.length === 6 ? [fields[5], ...fields.slice(0, 5)].join(' ') : text.trim());
    return (ms) => cron.nextRun(new Date(ms))?.getTime();
  } catch (error) {
    throw invalid(`'cron' is not valid: ${messageOf(error).replace('CronPattern: ', '')}`);
  }
}

function readTiming(entry: Dict): { nextAfter: Entry['nextAfter']; isInterval: boolean } {
  const everyMs = Object.entries(UNIT_MS).reduce((sum, [unit, ms]) => sum + (amount(entry, unit) ?? 0) * ms, 0);
  const others = ['cron', 'when', 'once'].filter((key) => isTruthy(entry.get(key)));
  if (others.length + Number(everyMs > 0) !== 1)
    throw invalid("it needs exactly one of an interval (seconds, minutes, hours, days), 'cron', 'when' and 'once'");
  if (everyMs > 0) return { isInterval: true, nextAfter: (ms) => ms + Math.max(1000, everyMs) };
  if (others[0] === 'cron') return { isInterval: false, nextAfter: readCron(str(entry.get('cron')!)) };
  if (isTruthy(entry.get('once_fmt')))
    throw invalid("'once_fmt' is not supported: write 'once' as 2026-03-16T19:00:00");
  const times = asList(entry.get(others[0]!)).map((each) => readWhen(each));
  const soonest = (ms: number) => Math.min(...times.map((next) => next(ms) ?? Infinity));
  return { isInterval: false, nextAfter: (ms) => (Number.isFinite(soonest(ms)) ? soonest(ms) : undefined) };
}

function readSplay(entry: Dict): Entry['splayMs'] {
  const range = entry.get('splay');
  const [least = 0, most = 0] =
    range instanceof Dict ? [amount(range, 'start'), amount(range, 'end')] : [0, amount(entry, 'splay')];
  if (most < least) throw invalid("the end of 'splay' is before its start");
  return () => Math.round((least + Math.random() * (most - least)) * 1000);
}

function readRange(entry: Dict, key: string): ((ms: number) => boolean) | undefined {
  const range = dictOf(entry, key);
  if (!range) return undefined;
  const [start, end] = [readMoment(range.get('start') ?? null), readMoment(range.get('end') ?? null)];
  // One that ends before it starts runs over midnight.
  const isInside = (ms: number) =>
    start(ms) <= end(ms) ? start(ms) <= ms && ms <= end(ms) : ms >= start(ms) || ms <= end(ms);
  return (ms) => isInside(ms) !== isTruthy(range.get('invert'));
}

/** Throws if it is malformed. */
export function readEntry(name: string, entry: Value): Entry {
  if (!(entry instanceof Dict)) throw invalid('it must be a dict');
  const unknown = [...entry.keys()].map(str).find((key) => !ENTRY_KEYS.includes(key));
  if (unknown !== undefined) throw invalid(`there is no option '${unknown}'.${didYouMean(unknown, ENTRY_KEYS)}`);
  const fun = entry.get('function');
  if (typeof fun !== 'string' || !/^\w+\.\w+$/.test(fun))
    throw invalid("'function' must be of the form MODULE.FUNCTION");
  const { nextAfter, isInterval } = readTiming(entry);
  const [after, until] = ['after', 'until'].map((key) => (entry.has(key) ? readMoment(entry.get(key)!) : undefined));
  const [during, skipped] = [readRange(entry, 'range'), readRange(entry, 'skip_during_range')];
  const names = asList(entry.get('returner')).flatMap((each) => str(each).split(','));
  const config = isTruthy(entry.get('return_config')) ? str(entry.get('return_config')!) : undefined;
  return {
    name,
    fun,
    nextAfter,
    arg: joinArguments(asList(entry.get('args')), dictOf(entry, 'kwargs') ?? new Dict()),
    isEnabled: isTruthy(entry.get('enabled') ?? true),
    maxRunning: amount(entry, 'maxrunning') ?? 1,
    runsOnStart: isTruthy(entry.get('run_on_start') ?? isInterval),
    isRecorded: isTruthy(entry.get('return_job') ?? true),
    metadata: entry.get('metadata') ?? null,
    returners: names.length > 0 ? { names, config, kwargs: dictOf(entry, 'return_kwargs') } : undefined,
    timing: repr(TIMING.map((key) => entry.get(key) ?? null)),
    splayMs: readSplay(entry),
    allows: (ms) => ms >= (after?.(ms) ?? ms) && ms <= (until?.(ms) ?? ms) && (during?.(ms) ?? true) && !skipped?.(ms),
  };
}

/** The entries that are enabled. One that is malformed is left out, with a complaint. */
export function readSchedule(
  schedule: Dict,
  complain: (message: string) => void,
  placeOfEntry = (name: Value) => placeOf(schedule, name),
): Entry[] {
  if (schedule.get('enabled') === false) return [];
  return [...schedule].flatMap(([name, given]) => {
    try {
      const entry = name === 'enabled' ? undefined : readEntry(str(name), given);
      return entry?.isEnabled ? [entry] : [];
    } catch (error) {
      complain(`${placeOfEntry(name)}the scheduled job '${str(name)}' is left out: ${messageOf(error)}`);
      return [];
    }
  });
}

/** When it is due, splay included, after it has run at `ms` or, with `isStart`, been first seen then. */
export function dueAfter(entry: Entry, ms: number, { isStart = false } = {}): number | undefined {
  const next = isStart && entry.runsOnStart ? ms : entry.nextAfter(ms);
  return next === undefined ? undefined : next + entry.splayMs();
}
