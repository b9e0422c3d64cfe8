import { encodeWithin } from '../link/codec.ts';
import { type Answer, explanation } from '../link/job.ts';
import { MAX_RESULT_BYTES } from '../link/limits.ts';
import type { Execution } from './execute.ts';
import { messageOf } from '../system/failure.ts';

/** The answer for a function that ran. If its result cannot travel, the answer says so and what the outcome was. */
export function answerOf({ value, retcode, failure, outputter }: Execution): Answer {
  const status = retcode === 0 ? 'succeeded' : failure?.code === 'interrupted' ? 'interrupted' : 'failed';
  try {
    const cause = failure && { ...failure, hint: failure.hint.slice(0, 2000) };
    return {
      status,
      retcode: retcode | 0,
      failure: cause,
      outputter,
      value: encodeWithin(value, MAX_RESULT_BYTES, 'its result'),
    };
  } catch (error) {
    return explanation('failed', 'limit.exceeded', `The job ran and ${status}, but ${messageOf(error)}.`);
  }
}
