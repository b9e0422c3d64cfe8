// A job as it is being typed.
import { splitWords } from '../../../src/lang/shlex.ts';
import { isTargetKind, type Request, type TargetKind, targetOf, typedWords } from '../../lib/command-line.ts';
import { targetText } from '../../lib/jobs.ts';
import type { Job, Reply } from '../../lib/wire.ts';

export const USUAL_TTL = 60;

export interface Draft {
  readonly target: string;
  readonly kind: TargetKind;
  readonly function: string;
  readonly arguments: string;
  readonly batch: string;
  readonly ttl: number;
}

export const BLANK: Draft = { target: '', kind: 'compound', function: '', arguments: '', batch: '', ttl: USUAL_TTL };

/** A minion takes `Test=True` too. */
const isTestWord = (word: string) => /^test=/i.test(word);

/** Whether the arguments themselves say if it is a dry run, by name or by position. */
export function settlesTest(words: readonly string[], parameters: readonly { name: string; kind: string }[]): boolean {
  const position = parameters.filter(({ kind }) => kind === 'ordinary').findIndex(({ name }) => name === 'test');
  const unnamed = words.filter((word) => !/^[\w.-]+=/.test(word));
  return words.some(isTestWord) || (position >= 0 && unnamed.length > position);
}

/** Whether leaving out a named argument makes the job a real run. */
export const canApply = (job: Job, { is_dry_run, words }: Reply<'getJobCommand'>) =>
  is_dry_run && job.function !== 'state.test' && words?.some(isTestWord) === true;

/** Undefined where an id has a character at which the form splits a list. */
export const listTarget = (ids: readonly string[]) =>
  ids.some((id) => /[\s,]/.test(id)) ? undefined : ({ kind: 'list', target: ids.join(',') } as const);

/** Why the job's target, as the form would send it, is not where the job went. */
export function narrowingOf({ subset, delimiter }: Job): string | undefined {
  if (subset !== null) return `a subset of ${subset}`;
  return delimiter !== null && delimiter !== ':' ? 'a delimiter of its own' : undefined;
}

function typableTarget(job: Job, minions: readonly string[]): Pick<Draft, 'kind' | 'target'> | undefined {
  if (narrowingOf(job)) return listTarget(minions);
  const { target_type: kind, target } = job;
  if (kind === 'list')
    return targetText(job) === '_master'
      ? undefined
      : listTarget(Array.isArray(target) ? target.map(String) : String(target).split(','));
  const isTypable = typeof target === 'string' && target !== '' && target === target.trim() && !/[\r\n]/.test(target);
  return isTypable && isTargetKind(kind) ? { kind, target } : undefined;
}

/** Undefined for a job that the form cannot describe. `minions` are those that it went to. */
export function draftFrom(
  job: Job,
  { words, ttl, has_more_options }: Reply<'getJobCommand'>,
  minions: readonly string[],
  isForReal = false,
): Draft | undefined {
  const target = typableTarget(job, minions);
  if (!words || has_more_options || !target) return undefined;
  return {
    ...target,
    function: String(job.function),
    arguments: typedWords(words.filter((word) => !(isForReal && isTestWord(word)))),
    batch: String(job.batch_size ?? ''),
    ttl: Math.max(USUAL_TTL, Math.ceil(ttl)),
  };
}

export type Problems = Partial<Record<'function' | 'arguments' | 'batch', string>>;

/** `request` is there once the draft is whole and right. */
export function readDraft(draft: Draft): { request?: Request; words: string[]; problems: Problems } {
  const [target, fun, batch] = [targetOf(draft.target, draft.kind), draft.function.trim(), draft.batch.trim()];
  const problems: Problems = {};
  let words: string[] = [];
  try {
    words = splitWords(draft.arguments);
  } catch (error) {
    problems.arguments = error instanceof Error ? error.message : String(error);
  }
  if (draft.arguments.includes('\0')) problems.arguments = 'an argument cannot hold a zero byte';
  if (/[\s,]/.test(fun)) problems.function = 'name one function here, and give its arguments below';
  if (!/^([1-9]\d{0,8}|([1-9]\d?|100)%)?$/.test(batch))
    problems.batch = 'a batch is a number above 0, or a percentage such as 10%';
  if (Object.keys(problems).length > 0 || !target.target || !/^[^.]+\.[^.]+$/.test(fun)) return { words, problems };
  return { words, problems, request: { ...target, function: fun, words, ttl: draft.ttl, batch: batch || undefined } };
}
