// The part of the `jobs` runner that stops and repeats jobs.
import { ASYNC_TTL_MS, checkedSpec, submissionFor } from '../../client/submission.ts';
import { p, Param } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { dict } from '../../lang/values.ts';
import { decodeSpec, FINAL_STATUSES, MASTER_ID } from '../../link/job.ts';
import { cancelJob } from '../../store/cancellations.ts';
import { assignmentsOf, jobRow } from '../../store/jobs.ts';
import type { Db } from '../../store/schema.ts';
import { BrineError } from '../../system/failure.ts';
import { parseDuration } from '../../system/time.ts';
import { defineRunner } from './declare.ts';

const names = new Param('a list, or names with commas between', (value) =>
  p.textList.read(value)?.flatMap((item) => item.split(',')),
);

async function requireJob(db: Db, jid: string) {
  const job = await jobRow(db, jid);
  if (job) return job;
  throw new BrineError('argument.invalid', `there is no job ${jid}`);
}

const cancel = defineRunner({
  name: 'jobs.cancel',
  doc: 'Stop a job, on all of its minions or on some. One that is away stops it when it is back.',
  example: 'jobs.cancel 20260316190000123456',
  params: { jid: p.text, minions: names.optional() },
  async run({ store }, { jid, minions }) {
    await requireJob(store.db, jid);
    return dict({
      jid,
      minions: (await store.write((each) => cancelJob(each, jid, minions && new Set(minions)))).sort(),
    });
  },
});

const retry = defineRunner({
  name: 'jobs.retry',
  doc: 'Submit a job again, for only the minions on which it failed, timed out or expired. Returns the new job id.',
  example: 'jobs.retry 20260316190000123456 ttl=1h',
  params: {
    jid: p.text,
    statuses: names.default(['failed', 'timed_out', 'expired']),
    ttl: new Param('a time such as 90s or 24h', (value) => parseDuration(str(value))).optional(),
  },
  async run({ store, control, user, key }, { jid, statuses, ttl }) {
    const unknown = statuses.find((status) => !FINAL_STATUSES.some((each) => each === status));
    if (unknown) throw new BrineError('argument.invalid', `'${unknown}' is not one of ${FINAL_STATUSES.join(', ')}`);
    const job = await requireJob(store.db, jid);
    const minions = (await assignmentsOf(store.db, jid)).flatMap(({ minion, status }) =>
      statuses.includes(status) ? [minion] : [],
    );
    if (minions.length === 0) return dict({ jid: null, minions });

    const spec = { ...decodeSpec(job.spec), user, schedule: undefined, tgt: minions, tgtType: 'list' };
    if (minions[0] === MASTER_ID)
      return dict({ jid: await control('run.submit', { spec: checkedSpec(spec), idempotencyKey: key }), minions });
    const count = (size: number | null) => (size === null ? undefined : { size, isPercent: false });
    const size = count(job.batch_size);
    const batch = size && {
      ...size,
      waitMs: job.batch_wait,
      failhard: job.failhard === 1,
      maxFailures: count(job.max_failures),
    };
    const again = await control(
      'job.submit',
      submissionFor(spec, key, { batch, ttlMs: ttl ?? Math.max(job.ttl, ASYNC_TTL_MS) }),
    );
    return dict({ jid: again.jid, minions: again.minions });
  },
});

export const jobControlRunners = [cancel, retry];
