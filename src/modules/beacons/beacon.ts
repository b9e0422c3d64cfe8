// A beacon watches something on the host, and reports when there is something to say.
import type { Context } from '../../contract/context.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { Dict, type MaybePromise, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';

export interface Beacon {
  /** Each report is one event's data. Its `tag` goes at the end of the event's tag. */
  poll(context: Context): MaybePromise<Dict[]>;
  stop?(): void;
}

/** Checks a configuration, and gives the way to start a beacon with it. While `isMuted`, what happens is not reported. */
export type BeaconKind = (config: Dict) => (isMuted: () => boolean) => Beacon;

export function invalid(reason: string): BrineError {
  return new BrineError('argument.invalid', reason);
}

/** None is an empty dict. */
export function optionsOf(given: Value | undefined, what: string, known?: readonly string[]): Dict {
  const options = given ?? new Dict();
  if (!(options instanceof Dict)) throw invalid(`${what} must be a dict`);
  const unknown = known && [...options.keys()].map(str).find((key) => !known.includes(key));
  if (unknown !== undefined) throw invalid(`${what} has no option '${unknown}'.${didYouMean(unknown, known ?? [])}`);
  return options;
}

/** The one key of a configuration that names what to watch. */
export function subjectsOf(config: Dict, key: string, others: readonly string[] = []): Dict {
  const subjects = optionsOf(optionsOf(config, 'it', [key, ...others]).get(key), `'${key}'`);
  if (subjects.size === 0) throw invalid(`it needs '${key}'`);
  return subjects;
}

export function percentOf(given: Value | undefined, what: string): number {
  const [, digits] = /^(\d+(?:\.\d+)?) *%?$/.exec(str(given ?? '')) ?? [];
  if (digits === undefined) throw invalid(`${what} must be a percentage such as 90%`);
  return Number(digits);
}
