// For the functions that Salt has answer False when they fail.
import { BrineError, failure } from '../system/failure.ts';
import type { Context } from './context.ts';

/** The cause of a False goes to the log and to the job. */
export async function worked({ job, log }: Context, work: () => Promise<unknown>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    log.error(error.message);
    job.fail(1, failure(error.code));
    return false;
  }
}
