// The `http` module.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../../contract/context.ts';
import { defineFunction, defineState, failed, type Outcome, type Plan, succeeded } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { compileRegex } from '../../lang/regex.ts';
import { str } from '../../lang/repr.ts';
import { Dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { timerMs } from '../../system/timers.ts';
import { redact } from '../cp/sources.ts';
import { params, query } from './query.ts';

const request_interval = p.number.default(1);

async function repeat<T>(
  seconds: number,
  interval: number,
  attempt: () => Promise<T>,
  isGood: (result: T) => boolean,
): Promise<T> {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const result = await attempt();
    if (isGood(result) || performance.now() >= deadline) return result;
    await sleep(timerMs(Math.min(interval * 1000, deadline - performance.now())));
  }
}

export const functions = [
  defineFunction({
    name: 'http.query',
    doc: 'Makes a request and gives its body; with decode, also as data. A failure gives error instead.',
    example: 'http.query https://example.com/status.json decode=True',
    params,
    run: query,
  }),
  defineFunction({
    name: 'http.wait_for_successful_query',
    doc: 'Repeats a request until it gives no error, or the time is up.',
    example: 'http.wait_for_successful_query http://localhost:8080/health wait_for=60',
    params: { ...params, wait_for: p.number.default(300), request_interval },
    run: (context, args) =>
      repeat(
        args.wait_for,
        args.request_interval,
        () => query(context, args),
        (result) => !result.has('error'),
      ),
  }),
];

const { url: _url, ...requestParams } = params;
const checkParams = {
  name: p.text,
  ...requestParams,
  match: p.text.optional(),
  match_type: p.oneOf('string', 'pcre').default('string'),
  status: p.textList.optional(),
  status_type: p.oneOf('string', 'pcre', 'list').default('string'),
  wait_for: p.number.default(0),
  request_interval,
};

async function check(context: Context, args: Args<typeof checkParams>): Promise<Outcome> {
  const answer = await query(context, { ...args, url: args.name, status: true, text: true });
  const [status, body, url] = [str(answer.get('status') ?? 0), str(answer.get('text') ?? ''), redact(args.name)];
  if (status === '0') return failed('source.unreachable', `${url} did not answer: ${str(answer.get('error') ?? '')}`);
  const fitsStatus = (wanted: string) =>
    args.status_type === 'pcre' ? compileRegex(wanted).search(status) : wanted === status;
  if (args.status && !args.status.some(fitsStatus))
    return failed('state.failed', `${url} answered ${status}, not ${args.status.join(' or ')}`);
  if (
    args.match !== undefined &&
    !(args.match_type === 'pcre' ? compileRegex(args.match).search(body) : body.includes(args.match))
  )
    return failed('state.failed', `${url} answered ${status}, without '${args.match}'`);
  return succeeded(`${url} answered as expected`);
}

function planCheck(context: Context, args: Args<typeof checkParams>): Plan {
  if (args.match === undefined && !args.status)
    throw new BrineError('argument.invalid', "give 'match', 'status' or both");
  return {
    comment: `${redact(args.name)} would be asked`,
    changes: new Dict(),
    apply: () =>
      repeat(
        args.wait_for,
        args.request_interval,
        () => check(context, args),
        ({ result }) => result === true,
      ),
  };
}

export const states = [
  defineState({
    name: 'http.query',
    doc: 'Makes a request, and checks its status, its text or both.',
    example: 'http://localhost:8080/health:\n  http.query:\n    - status: 200',
    unsafeToRepeat: true,
    params: checkParams,
    plan: planCheck,
  }),
  defineState({
    name: 'http.wait_for_successful_query',
    doc: 'Repeats http.query until its checks pass, or the time is up.',
    example: 'http://localhost:8080/health:\n  http.wait_for_successful_query:\n    - status: 200\n    - wait_for: 60',
    params: { ...checkParams, wait_for: p.number.default(300) },
    plan: planCheck,
  }),
];

export const notes = [
  'Under `test=True` the states make no request. Their results have no `data`, and repeated requests are a second apart unless `request_interval` is given.',
];
