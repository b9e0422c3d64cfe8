// For the functions that Salt has answer False when they fail.
import { BrineError, failure } from '../system/failure.ts';
import type { Context } from './context.ts';

/** The cause of a False goes to the log and to the job. */
export function worked(context: Context, work: () => Promise<unknown>): Promise<boolean> {
  return orElse(context, false, () => work().then(() => true));
}

/** For queries that templates make before the states that install their subject have run. */
export async function orElse<T>({ job, log }: Context, fallback: T, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    log.error(error.message);
    job.fail(1, failure(error.code));
    return fallback;
  }
}
