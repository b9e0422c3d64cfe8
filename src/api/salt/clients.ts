// salt-api's clients: each carries out one command, a "low state", through the caller's control interface.
import { randomUUID } from 'node:crypto';
import type { Control } from '../../client/control-api.ts';
import { followJob, type MinionAnswer } from '../../client/follow.ts';
import { checkFields, InvalidField, jobRequestSchema, submissionFrom } from '../../client/job-request.ts';
import { checkedSpec } from '../../client/submission.ts';
import { API_CLIENTS } from '../../config/access-settings.ts';
import { setting } from '../../config/settings.ts';
import { joinArguments, splitArguments } from '../../lang/arguments.ts';
import { parseArguments, parseValue, withNamedText } from '../../lang/command-line.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, isNumber, isTruthy, toNumber, type Value } from '../../lang/values.ts';
import { decodeValue, encodeValue } from '../../link/codec.ts';
import { masterSpec } from '../../link/job.ts';
import type { Caller } from '../../master/access/doorman.ts';
import { failureToDict } from '../../system/failure.ts';

/** Each item of what it returns is one item of the reply's `return`. */
export type Command = (caller: Caller, isAbandoned: () => boolean) => Promise<Value[]>;

const LOGIN_KEYS = ['client', 'username', 'password', 'eauth', 'token'];
const NOT_FOR_FUNCTIONS = new Set<Value>([...LOGIN_KEYS, 'fun', 'arg', 'kwarg', 'full_return', 'timeout']);

/** Ignoring one of these would change what happens. */
const UNSUPPORTED = ['jid', 'module_executors', 'executor_opts'];

/** Salt's names for the fields of a job request. */
const NAMES: Readonly<Record<string, string>> = {
  target: 'tgt',
  target_type: 'tgt_type',
  function: 'fun',
  args: 'arg',
  kwargs: 'kwarg',
  ttl: 'timeout',
  returners: 'ret',
  returner_config: 'ret_config',
  returner_kwargs: 'ret_kwargs',
};

/** In a form, everything is text. */
function read(low: Dict, name: string): Value | undefined {
  const given = low.get(name) ?? '';
  const value = typeof given === 'string' && given !== '' ? parseValue(given) : given;
  return value === '' || value === null ? undefined : isNumber(value) ? toNumber(value) : value;
}

function jobRequestOf(low: Dict, client: string) {
  const refused = UNSUPPORTED.find((name) => isTruthy(low.get(name)));
  if (refused) throw new InvalidField(refused, 'it is not supported');
  const [tgt, fun, arg, ret] = [low.get('tgt'), low.get('fun'), asList(low.get('arg')), low.get('ret')];
  const asRead = (...names: string[]) => Object.fromEntries(names.map((name) => [name, read(low, name)]));
  const fields = {
    target: isNumber(tgt) ? str(tgt) : tgt,
    target_type: low.get('tgt_type') ?? low.get('expr_form') ?? undefined,
    function: fun,
    args: Array.isArray(fun)
      ? arg.map((each) => (Array.isArray(each) ? withNamedText(each) : each))
      : withNamedText(arg),
    kwargs: read(low, 'kwarg'),
    ttl: read(low, 'ttl') ?? read(low, 'timeout'),
    delimiter: low.get('delimiter') ?? undefined,
    returners: typeof ret === 'string' ? ret.split(',').filter(Boolean) : (ret ?? undefined),
    returner_config: read(low, 'ret_config'),
    returner_kwargs: read(low, 'ret_kwargs'),
    ...asRead('metadata', 'deadline', 'stall_timeout', 'batch', 'batch_wait', 'max_failures', 'failhard'),
    ...(client === 'local_batch' && { batch: read(low, 'batch') ?? '10%' }),
    subset: read(low, 'subset') ?? (client === 'local_subset' ? (read(low, 'sub') ?? 3) : undefined),
  };
  return checkFields(jobRequestSchema, fields, (field) => NAMES[field] ?? field);
}

function inFull(jid: string, { value, retcode, outputter, status, failure }: MinionAnswer): Dict {
  return dict({ ret: value, retcode, jid, out: outputter, status, failure: failure ? failureToDict(failure) : null });
}

function onMinions(low: Dict, client: string, opts: Dict): Command {
  const [request, isFull, isAsync] = [
    jobRequestOf(low, client),
    isTruthy(read(low, 'full_return')),
    client === 'local_async',
  ];
  const submission = submissionFrom(request, '', randomUUID(), isAsync ? undefined : setting(opts, 'timeout'));
  return async ({ control }, isAbandoned) => {
    const { jid, minions } = await control('job.submit', submission);
    if (jid === null) return client === 'local_batch' ? [] : [new Dict()];
    if (isAsync) return [dict({ jid, minions })];
    const whileWanted: Control = (method, params) =>
      isAbandoned() ? Promise.reject(new InvalidField('connection', 'it was closed')) : control(method, params);
    const results = new Dict();
    // As in Salt, False stands for a minion that gave no result. `full_return` tells the two apart.
    for await (const answer of followJob(whileWanted, jid))
      results.set(answer.minion, isFull ? inFull(jid, answer) : answer.didReturn && answer.value);
    return client === 'local_batch' ? Array.from(results, (entry) => new Dict([entry])) : [results];
  };
}

function onMaster(low: Dict, client: string): Command {
  const [kind, fun, kwarg] = [
    client.startsWith('wheel') ? 'wheel' : 'runner',
    low.get('fun'),
    read(low, 'kwarg') ?? new Dict(),
  ] as const;
  if (typeof fun !== 'string') throw new InvalidField('fun', "expected a function's name");
  if (!(kwarg instanceof Dict)) throw new InvalidField('kwarg', 'expected an object');
  const given = splitArguments(
    asList(low.get('arg')).flatMap((item) => (typeof item === 'string' ? parseArguments([item]) : [item])),
  );
  const loose = [...low].filter(([name]) => !NOT_FOR_FUNCTIONS.has(name));
  const arg = joinArguments(given.args, new Dict([...loose, ...given.kwargs, ...kwarg]));
  const tagOf = (jid: string | undefined) => `salt/${kind === 'wheel' ? kind : 'run'}/${jid}`;

  return async ({ control, permissions: { user } }) => {
    if (client.endsWith('_async')) {
      const spec = checkedSpec(masterSpec(`${kind}.${fun}`, arg, user.name));
      const jid = await control('run.submit', { spec, idempotencyKey: randomUUID() });
      return [dict({ tag: tagOf(jid), jid })];
    }
    const { value, isFailure, jid } = await control('runner.call', {
      kind,
      fun,
      arg: encodeValue(arg),
      user: user.name,
    });
    if (kind === 'runner' && !isTruthy(read(low, 'full_return'))) return [decodeValue(value)];
    const [tag, stamp] = [tagOf(jid), `${new Date().toISOString().slice(0, 23)}000`];
    const data = dict({
      fun: `${kind}.${fun}`,
      jid,
      tag,
      user: user.name,
      _stamp: stamp,
      return: decodeValue(value),
      success: !isFailure,
    });
    return [dict({ tag, data })];
  };
}

/** Checks the command, so that a request with a malformed one runs none. `isImplied`: the route chose the client. */
export function commandOf(low: Dict, opts: Dict, isImplied = false): Command {
  const client = API_CLIENTS.find((each) => each === low.get('client'));
  if (!client) throw new InvalidField('client', `expected one of ${API_CLIENTS.join(', ')}`);
  if (!setting(opts, 'netapi_enable_clients').includes(client))
    throw new InvalidField(
      'client',
      `${client} is not in netapi_enable_clients${isImplied ? ', and this route needs it' : ''}`,
    );
  return client.startsWith('local') ? onMinions(low, client, opts) : onMaster(low, client);
}
