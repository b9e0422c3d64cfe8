// Stored jobs in the shapes that Salt's `jobs` runner gives.
import { readResult } from '../../client/follow.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, equals, type Value } from '../../lang/values.ts';
import { decodeSpec, isReturn, type JobSpec, MASTER_ID, shownArguments } from '../../link/job.ts';
import { assignmentsOf, recentJobs } from '../../store/jobs.ts';
import type { Db } from '../../store/schema.ts';
import { allAnswers } from '../../store/stored-answers.ts';
import { BrineError, failureToDict } from '../../system/failure.ts';

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

export function jobSummary(jid: string, { fun, arg, tgt, tgtType, user, origin, metadata }: JobSpec): Dict {
  const [year, month, day, hour, minute, second, fraction] = /(....)(..)(..)(..)(..)(..)(.*)/.exec(jid)!.slice(1);
  return dict({
    Function: fun,
    Arguments: arg,
    Target: tgt,
    'Target-type': tgtType,
    User: user,
    Origin: origin,
    Metadata: metadata ?? undefined,
    StartTime: `${year}, ${MONTHS[Number(month) - 1]} ${day} ${hour}:${minute}:${second}.${fraction}`,
  });
}

/** What each minion that took the job on said about it. */
export async function jobReturns(db: Db, jid: string): Promise<Map<string, Dict>> {
  const returns = new Map<string, Dict>();
  for await (const { minion, startedAt, answer } of allAnswers(db, jid)) {
    const { status, value, retcode, failure, outputter } = answer;
    if (!isReturn(status, startedAt)) continue;
    const added = { status, failure: failure && failureToDict(failure) };
    returns.set(
      minion,
      dict({ return: readResult(value), retcode, success: status === 'succeeded', out: outputter, ...added }),
    );
  }
  return returns;
}

export async function jobRecord(db: Db, jid: string, spec: JobSpec): Promise<Dict> {
  const minions = (await assignmentsOf(db, jid)).map(({ minion }) => minion);
  const returns = await jobReturns(db, jid);
  // Salt stores a runner's whole event as its return.
  const own = returns.get(MASTER_ID);
  own?.set(
    'return',
    dict({
      fun: spec.fun,
      jid,
      user: spec.user,
      fun_args: shownArguments(spec.arg),
      return: own.get('return'),
      success: own.get('success'),
    }),
  );
  return jobSummary(jid, spec).set('Minions', minions).set('Result', new Dict(returns));
}

export interface JobFilter {
  readonly functions?: readonly string[] | undefined;
  readonly targets?: readonly string[] | undefined;
  readonly metadata?: Dict | undefined;
  readonly from?: string | undefined;
  readonly until?: string | undefined;
}

/** Newest first. */
export async function* findJobs(
  db: Db,
  { functions, targets, metadata, from, until }: JobFilter,
): AsyncGenerator<[string, JobSpec]> {
  const [first, last] = [from && jidAt(from), until && jidAt(until)];
  const matches = (given: Value, patterns: readonly string[] | undefined) =>
    !patterns || asList(given).some((item) => patterns.some((pattern) => fnmatch(str(item), pattern)));
  const isTagged = (own: Value) =>
    !metadata ||
    (own instanceof Dict && [...metadata].some(([key, value]) => own.has(key) && equals(own.get(key) ?? null, value)));
  for await (const { jid, spec: bytes } of recentJobs(db)) {
    if (first && jid < first) return;
    const spec = decodeSpec(bytes);
    if ((!last || jid <= last) && matches(spec.fun, functions) && matches(spec.tgt, targets) && isTagged(spec.metadata))
      yield [jid, spec];
  }
}

/** A time without a zone is in UTC, as job ids are. */
function jidAt(time: string): string {
  const text = time
    .trim()
    .replace(/^(\d{4}),/, '$1')
    .replace(/(?<=\d)T(?=\d)/, ' ');
  const hasZone = /(Z|UTC|GMT|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/.test(text);
  const ms = /\d{4}/.test(text) ? Date.parse(hasZone ? text : `${text} UTC`) : NaN;
  if (Number.isNaN(ms)) throw new BrineError('argument.invalid', `'${time}' is not a time such as '2026-03-16 19:00'`);
  return `${new Date(ms).toISOString().replace(/\D/g, '')}000`;
}
