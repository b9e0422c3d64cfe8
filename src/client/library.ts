// The client that programs use, over whichever way to a master it is given.
import { randomUUID } from 'node:crypto';
import { joinArguments } from '../lang/arguments.ts';
import { asList, Dict } from '../lang/values.ts';
import { decodeValue, encodeValue } from '../link/codec.ts';
import { BrineError } from '../system/failure.ts';
import { JID_PATTERN } from '../system/jid.ts';
import { operatorName } from '../system/operator.ts';
import type { Control } from './control-api.ts';
import { followEvents, followJob } from './follow.ts';
import { checkFields, jobRequestSchema, submissionFrom } from './job-request.ts';
import { toData, toValue } from './plain-data.ts';
import type { Answer, CallOptions, Client, JobOptions } from './public.js';

const FIELDS = new Map(Object.entries({ tgtType: 'target_type', arg: 'args', kwarg: 'kwargs' }));
const fieldOf = (option: string) =>
  FIELDS.get(option) ?? option.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** `waitSeconds` is the `timeout` setting. */
export function clientOver(control: Control, waitSeconds: number, close: () => void): Client {
  const submit = async (target: unknown, fun: unknown, { idempotencyKey, ...options }: JobOptions, wait?: number) => {
    const fields = Object.entries(options).map(([name, given]) => [
      fieldOf(name),
      given === undefined ? given : toValue(given),
    ]);
    const nameOf = (field: string) => Object.keys(options).find((name) => fieldOf(name) === field) ?? field;
    const request = checkFields(jobRequestSchema, { target, function: fun, ...Object.fromEntries(fields) }, nameOf);
    const key = idempotencyKey === undefined ? randomUUID() : `library/${idempotencyKey}`;
    if (key.length > 200) throw new BrineError('argument.invalid', 'the idempotency key is too long');
    const submission = submissionFrom(request, operatorName(), key, wait);
    const { jid, minions } = await control('job.submit', { ...submission, isCallersKey: idempotencyKey !== undefined });
    return { jid, minions };
  };

  async function* follow(jid: string): AsyncGenerator<Answer, void> {
    if (!JID_PATTERN.test(jid)) throw new BrineError('argument.invalid', `'${jid}' is not a job id`);
    for await (const { minion, status, didReturn, value, retcode, failure } of followJob(control, jid))
      yield { jid, minion, status, didReturn, value: toData(value), retcode, ...(failure && { failure }) };
  }

  async function* cmdIter(target: unknown, fun: unknown, options: JobOptions = {}): AsyncGenerator<Answer, void> {
    const { jid } = await submit(target, fun, options, waitSeconds);
    if (jid) yield* follow(jid);
  }

  const onMaster =
    (kind: 'runner' | 'wheel') =>
    async (fun: string, { arg = [], kwarg = {} }: CallOptions = {}) => {
      const named = toValue(kwarg);
      const joined = joinArguments(asList(toValue(arg)), named instanceof Dict ? named : new Dict());
      const call = { kind, fun, arg: encodeValue(joined), user: operatorName(), key: randomUUID() };
      const { value, isFailure } = await control('runner.call', call);
      const result = toData(decodeValue(value));
      if (isFailure) throw new BrineError('function.failed', `${fun} failed`, { cause: result });
      return result;
    };

  return {
    async cmd(target, fun, options) {
      const answers: [string, Answer][] = [];
      for await (const answer of cmdIter(target, fun, options)) answers.push([answer.minion, answer]);
      return Object.fromEntries(answers);
    },
    cmdIter,
    cmdAsync: (target, fun, options = {}) => submit(target, fun, options),
    follow,
    runner: onMaster('runner'),
    wheel: onMaster('wheel'),
    async events({ tag: tagmatch, cursor } = {}) {
      const from = cursor ?? (await control('events.read', { cursor: null })).cursor;
      const onGap = (oldest: number) => {
        throw new BrineError('limit.exceeded', `the events before ${oldest} are no longer kept`);
      };
      return (async function* () {
        for await (const { seq, tag, data } of followEvents(control, from, { tagmatch, onGap }))
          yield { cursor: seq, tag, data: toData(decodeValue(data)) };
      })();
    },
    close,
  };
}
