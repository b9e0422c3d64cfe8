// The arguments by which reactors and orchestration steps choose minions and pace a job.
import type { Submission } from '../client/control-api.ts';
import { ASYNC_TTL_MS, readShare, submissionFor } from '../client/submission.ts';
import { type Args, p, Param } from '../contract/params.ts';
import { str } from '../lang/repr.ts';
import type { Value } from '../lang/values.ts';
import { parseDuration } from '../system/time.ts';

const share = new Param('a number above 0, or a percentage', readShare).optional();
const duration = new Param('a time such as 30, 90s or 10m', (value) => parseDuration(str(value))).optional();

export const jobParams = {
  tgt: p.value,
  tgt_type: p.text.default('glob'),
  expr_form: p.text.optional(),
  /** As in Salt, this is how long a minion has to take the job up. */
  timeout: duration,
  ttl: duration,
  deadline: duration,
  stall_timeout: duration,
  batch: share,
  batch_wait: duration,
  max_failures: share,
  failhard: p.bool.default(false),
  subset: p.int.optional(),
  ret: p.textList.default([]),
  ret_config: p.text.optional(),
  ret_kwargs: p.dict.optional(),
  ssh: p.unsupported,
  roster: p.unsupported,
};

export function submissionOf(
  args: Args<typeof jobParams>,
  call: { fun: string; arg: Value[]; user: string; metadata?: Value },
  { key, parent, waitForGone }: { key: string; parent?: string; waitForGone: boolean },
): Submission {
  const names = args.ret.flatMap((each) => each.split(',')).filter(Boolean);
  const spec = {
    ...call,
    tgt: args.tgt,
    tgtType: args.expr_form ?? args.tgt_type,
    deadlineMs: args.deadline,
    stallMs: args.stall_timeout,
    returners: names.length > 0 ? { names, config: args.ret_config, kwargs: args.ret_kwargs } : undefined,
  };
  const { batch, batch_wait: waitMs = 0, failhard, max_failures: maxFailures, subset = 0 } = args;
  return submissionFor(spec, key, {
    parent,
    ttlMs: args.ttl ?? args.timeout ?? ASYNC_TTL_MS,
    waitForGone: waitForGone || (args.ttl ?? args.timeout) !== undefined,
    subset: subset > 0 ? subset : undefined,
    batch: batch && { ...batch, waitMs, failhard, maxFailures },
  });
}
