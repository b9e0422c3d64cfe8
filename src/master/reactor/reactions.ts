// Turns one reaction into a job.
import { checkedSpec } from '../../client/submission.ts';
import { bindArguments } from '../../contract/bind.ts';
import { p } from '../../contract/params.ts';
import { joinArguments } from '../../lang/arguments.ts';
import { repr } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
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
  { key, depth, warn }: { key: string; depth: number; warn(message: string): void },
): Promise<(transaction: Transaction) => Promise<unknown>> {
  const [, kind, fun = ''] = /^(local|cmd|runner|wheel|caller)\.(\w+\.\w+)$/.exec(name) ?? [];
  if (!kind) {
    const forms = 'local, runner, wheel or caller, and then MODULE.FUNCTION';
    throw new BrineError('argument.invalid', `'${name}' is not a reaction, which is ${forms}`);
  }
  const { args, kwargs } = takeArguments(name, options);
  if (kind === 'local' || kind === 'cmd') {
    const params = { ...jobParams, metadata: p.value.default(null) };
    const given = bindArguments({ name, params }, [], options, (unknown) => {
      const advice = didYouMean(unknown, Object.keys(params)) || " The function's own arguments go under 'args'.";
      warn(`${name} has no option '${unknown}', which is ignored.${advice}`);
    });
    const call = { fun, arg: joinArguments(args, kwargs), user: USER, metadata: given.metadata };
    const submit = await jobs.prepare(submissionOf(given, call, { key, waitForGone: true }), depth);
    return async (transaction) => {
      if ((await submit(transaction)).jid === null) warn(`no minion matches ${repr(given.tgt)}`);
    };
  }
  const spec = checkedSpec(masterSpec(name, joinArguments(args, new Dict([...options, ...kwargs])), USER));
  return (transaction) => jobs.createRun(transaction, { spec, idempotencyKey: key }, depth);
}
