// Decides whether a job whose process has died gets another.
import { setting } from '../config/settings.ts';
import type { Dict } from '../lang/values.ts';

export interface ResumeLimits {
  readonly count: number;
  readonly ageMs: number;
}

export function resumeLimits(opts: Dict): ResumeLimits {
  return { count: setting(opts, 'resume_max_count'), ageMs: setting(opts, 'resume_max_seconds') * 1000 };
}

/**
 * With a refusal, the new process only reports what the job had done. Undefined if not even that is worth trying,
 * since the process that was to report has died too.
 */
export function judgeResume(
  { count, ageMs }: ResumeLimits,
  resumes: number,
  silentMs: number,
): { refusal?: string } | undefined {
  if (resumes > count) return undefined;
  if (resumes === count) return { refusal: `it has resumed ${count} times, which is resume_max_count` };
  if (silentMs <= ageMs) return {};
  return { refusal: `it stopped ${Math.round(silentMs / 1000)} s ago, which is more than resume_max_seconds` };
}
