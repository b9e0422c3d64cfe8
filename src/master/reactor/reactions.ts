// Turns one reaction into a job.
import { checkedSpec } from '../../client/submission.ts';
import { bindArguments } from '../../contract/bind.ts';
import { joinArguments } from '../../lang/arguments.ts';
import { Dict } from '../../lang/values.ts';
import { masterSpec } from '../../link/job.ts';
import { takeArguments } from '../../reactor/arguments.ts';
import type { Transaction } from '../../store/store.ts';
import { BrineError } from '../../system/failure.ts';
import { jobParams, submissionOf } from '../job-options.ts';
import type { JobService } from '../job-service.ts';

const USER = 'Reactor';

/** Does all that can fail. Returns the work that stores the job. */
export async function prepareReaction(
  jobs: JobService,
  name: string,
  options: Dict,
  { key, depth }: { key: string; depth: number },
): Promise<(transaction: Transaction) => Promise<unknown>> {
  const [, kind, fun = ''] = /^(local|cmd|runner|wheel|caller)\.(\w+\.\w+)$/.exec(name) ?? [];
  if (!kind) {
    const forms = 'local, runner, wheel or caller, and then MODULE.FUNCTION';
    throw new BrineError('argument.invalid', `'${name}' is not a reaction, which is ${forms}`);
  }
  const { args, kwargs } = takeArguments(name, options);
  if (kind === 'local' || kind === 'cmd') {
    const call = { fun, arg: joinArguments(args, kwargs), user: USER };
    const given = bindArguments({ name, params: jobParams }, [], options);
    return jobs.prepare(submissionOf(given, call, { key, waitForGone: true }), depth);
  }
  const spec = checkedSpec(masterSpec(name, joinArguments(args, new Dict([...options, ...kwargs])), USER));
  return (transaction) => jobs.createRun(transaction, { spec, idempotencyKey: key }, depth);
}
