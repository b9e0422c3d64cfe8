// The general argument `retry`.
import { setTimeout as sleep } from 'node:timers/promises';
import { p } from '../../contract/params.ts';
import { repr, str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { matchesCode } from '../../system/failure-choice.ts';
import { timerMs } from '../../system/timers.ts';
import { at } from '../compile/high.ts';
import type { LowState } from '../compile/low.ts';
import type { StateResult } from './result.ts';

interface Retry {
  until: boolean;
  attempts: number;
  /** In seconds, as is `splay`. */
  interval: number;
  splay: number;
  /** With either of these, only the failures that they name are tried again. */
  codes: readonly Value[];
  retryable: boolean;
}

const DEFAULTS: Readonly<Retry> = { until: true, attempts: 2, interval: 30, splay: 0, codes: [], retryable: false };

export function readRetry({ low, locations }: LowState, warnings: string[]): Retry | undefined {
  const given = low.get('retry') ?? null;
  if (!low.has('retry') || given === false) return undefined;
  const retry = { ...DEFAULTS };
  const warn = (text: string) => warnings.push(at(locations.get('retry'), text));
  if (given !== true && given !== null && !(given instanceof Dict))
    warn("'retry' must be True or a mapping, so its defaults apply");
  for (const [key, value] of given instanceof Dict ? given : []) {
    const number = p.number.read(value);
    if ((key === 'until' || key === 'retryable') && typeof value === 'boolean') retry[key] = value;
    else if (key === 'codes') retry.codes = asList(value);
    else if ((key === 'attempts' || key === 'interval' || key === 'splay') && number !== undefined && number >= 0)
      retry[key] = number;
    else if (Object.hasOwn(DEFAULTS, str(key))) warn(`'${str(key)}' of 'retry' is not valid, so its default applies`);
    else warn(`'retry' has no option '${str(key)}'.${didYouMean(str(key), Object.keys(DEFAULTS))}`);
  }
  return retry;
}

function isWorthRepeating({ codes, retryable }: Retry, { result, failure }: StateResult): boolean {
  if (result !== false || (codes.length === 0 && !retryable)) return true;
  return (retryable && failure?.retryable === true) || matchesCode(failure?.code ?? 'state.failed', codes);
}

/** The last attempt's result, with the comments of them all. */
export async function withRetries(retry: Retry, attempt: () => Promise<StateResult>): Promise<StateResult> {
  const { until, attempts, interval, splay } = retry;
  const history: string[] = [];
  for (let count = 1; ; count++) {
    const result = await attempt();
    if (result.result === until || count >= attempts || !isWorthRepeating(retry, result))
      return { ...result, comment: [...history, result.comment].join('\n') };
    history.push(`Attempt ${count} gave ${repr(result.result)}: ${result.comment}`);
    await sleep(timerMs((interval + Math.random() * splay) * 1000));
  }
}
