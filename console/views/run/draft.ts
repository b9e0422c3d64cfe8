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

export const isTestWord = (word: string) => word.startsWith('test=');

/** Undefined for a job that the form cannot describe. */
export function draftFrom(
  job: Job,
  { words, ttl, has_more_options }: Reply<'getJobCommand'>,
  isForReal = false,
): Draft | undefined {
  const [kind, target] = [job.target_type, targetText(job)];
  const isTypable =
    kind === 'list'
      ? !/\s/.test(target) && target !== '_master'
      : typeof job.target === 'string' && target !== '' && target === target.trim() && !/[\r\n]/.test(target);
  if (!words || has_more_options || !isTypable || !isTargetKind(kind)) return undefined;
  return {
    target,
    kind,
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
