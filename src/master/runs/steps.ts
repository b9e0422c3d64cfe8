// The `salt` states, which are the steps of an orchestration. None is unsafe to repeat: each finds its job again.
import { followJob, type MinionAnswer } from '../../client/follow.ts';
import { checkedSpec } from '../../client/submission.ts';
import { setting } from '../../config/settings.ts';
import { quietly } from '../../contract/context.ts';
import {
  defineState,
  failed,
  type Outcome,
  type Plan,
  type StateContext,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { joinArguments } from '../../lang/arguments.ts';
import { withNamedText } from '../../lang/command-line.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, isTruthy, type Value } from '../../lang/values.ts';
import { masterSpec } from '../../link/job.ts';
import { BrineError, failure } from '../../system/failure.ts';
import { jobParams, submissionOf } from '../job-options.ts';
import type { Orchestration } from './orchestration.ts';
import { waitForEvent } from './wait-for-event.ts';

const stepParams = { name: p.text, ...jobParams, fail_minions: p.textList.default([]) };
type StepArgs = Args<typeof stepParams>;

async function answersOf({ control }: Orchestration, jid: string): Promise<MinionAnswer[]> {
  const answers = new Map<string, MinionAnswer>();
  for await (const answer of followJob(control, jid)) answers.set(answer.minion, answer);
  return [...answers.values()];
}

/** One answer for each minion, also for one that a list names and that has no key. */
async function runOnMinions(
  orchestration: Orchestration,
  context: StateContext,
  args: StepArgs,
  fun: string,
  arg: Value[],
) {
  const { control, jid: parent, user } = orchestration;
  const failhard = args.failhard || setting(context.opts, 'failhard');
  const identity = { key: orchestration.nextKey(context, String(context.state.isTest)), parent, waitForGone: false };
  const { jid, unknown } = await control(
    'job.submit',
    submissionOf({ ...args, failhard }, { fun, arg, user }, identity),
  );
  const keyless = {
    status: 'expired',
    didReturn: false,
    retcode: 1,
    value: 'Minion did not return. It has no accepted key.',
  } as const;
  const answers = jid === null ? [] : await answersOf(orchestration, jid);
  return { jid, answers: [...answers, ...unknown.map((minion): MinionAnswer => ({ ...keyless, minion }))] };
}

/** A step fails for the cause that its minions share, if they do. */
function verdict(jid: string | null, failures: readonly MinionAnswer[], allowed: number, changes: Dict): Outcome {
  const named = failures.map(({ minion, failure: cause, status }) => `${minion} (${cause?.code ?? status})`).join(', ');
  if (failures.length <= allowed) return succeeded(`Job ${jid} succeeded${named && `, but for ${named}`}`, changes);
  const [first, ...others] = failures.map((answer) => answer.failure);
  const shared = others.every((cause) => cause?.code === first?.code) ? first : undefined;
  return {
    result: false,
    comment: `Job ${jid} failed on ${named}`,
    changes,
    failure: shared ?? failure('state.failed'),
  };
}

function counted({ fail_minions }: StepArgs, failures: readonly MinionAnswer[]): MinionAnswer[] {
  const excused = fail_minions.flatMap((item) => item.split(',').map((id) => id.trim()));
  return failures.filter(({ minion }) => !excused.includes(minion));
}

const byMinion = (answers: readonly MinionAnswer[]) => new Dict(answers.map(({ minion, value }) => [minion, value]));
const nobody = ({ tgt }: StepArgs) => failed('target.none', `No minion matches '${str(tgt)}'`);

function isEventful({ status, value }: MinionAnswer): boolean {
  const results = value instanceof Dict ? [...value.values()] : [];
  const hasNews = (result: Value) =>
    result instanceof Dict && (isTruthy(result.get('changes')) || result.get('result') === null);
  return status !== 'succeeded' || results.some(hasNews);
}

const stateParams = {
  ...stepParams,
  highstate: p.bool.default(false),
  sls: p.textList.optional(),
  top: p.text.optional(),
  saltenv: p.text.optional(),
  pillarenv: p.text.optional(),
  pillar: p.dict.optional(),
  exclude: p.value.default(null),
  test: p.bool.default(false),
  queue: p.value.default(null),
  concurrent: p.bool.default(false),
  expect_minions: p.bool.default(true),
  allow_fail: p.int.default(0),
  orchestration_jid: p.notNeeded,
};

async function planState(
  orchestration: Orchestration,
  context: StateContext,
  args: Args<typeof stateParams>,
): Promise<Outcome | Plan> {
  const { highstate, top, sls, saltenv, pillarenv, pillar, concurrent } = args;
  const [fun, ...names] = highstate
    ? ['state.highstate']
    : top
      ? ['state.top', top]
      : sls
        ? ['state.sls', sls.join(',')]
        : [];
  if (!fun) throw new BrineError('argument.invalid', "salt.state needs one of 'sls', 'top' and 'highstate'");
  const test = context.state.isTest || args.test;
  const optional = { exclude: args.exclude ?? undefined, queue: args.queue ?? undefined, test: test || undefined };
  const arg = joinArguments(
    names,
    dict({ saltenv, pillarenv, pillar, concurrent: concurrent || undefined, ...optional }),
  );
  const run = async () => {
    const { jid, answers } = await runOnMinions(orchestration, context, args, fun, arg);
    if (answers.length === 0) return args.expect_minions ? nobody(args) : succeeded('No minion matches');
    const eventful = answers.filter(isEventful);
    const changes = eventful.length > 0 ? dict({ out: 'highstate', ret: byMinion(eventful) }) : new Dict();
    return verdict(
      jid,
      counted(
        args,
        answers.filter(({ status }) => status !== 'succeeded'),
      ),
      args.allow_fail,
      changes,
    );
  };
  if (!test) return { comment: `${fun} would be run`, changes: new Dict(), apply: run };
  // A dry run on the minions changes nothing, and is the only way to predict this step.
  const predicted = await run();
  const isPending = context.state.isTest && predicted.result && predicted.changes.size > 0;
  return isPending ? { comment: predicted.comment, changes: predicted.changes, apply: () => predicted } : predicted;
}

const functionParams = {
  ...stepParams,
  arg: p.value.default(null),
  kwarg: p.dict.optional(),
  fail_function: p.text.optional(),
  expect_minions: p.notNeeded,
};

function planFunction(orchestration: Orchestration, context: StateContext, args: Args<typeof functionParams>): Plan {
  const positional = typeof args.arg === 'string' ? args.arg.trim().split(/\s+/) : asList(args.arg);
  const isGood = async ({ status, value }: MinionAnswer) =>
    status === 'succeeded' &&
    value !== false &&
    (!args.fail_function || isTruthy(await callFunction(quietly(context), args.fail_function, [value])));
  return {
    comment: `${args.name} would be run on '${str(args.tgt)}'`,
    changes: new Dict(),
    async apply() {
      const arg = joinArguments(withNamedText(positional), args.kwarg ?? new Dict());
      const { jid, answers } = await runOnMinions(orchestration, context, args, args.name, arg);
      if (answers.length === 0) return nobody(args);
      const failures = [];
      for (const answer of answers) if (!(await isGood(answer))) failures.push(answer);
      return verdict(jid, counted(args, failures), 0, dict({ ret: byMinion(answers) }));
    },
  };
}

async function runOnMaster(orchestration: Orchestration, key: string, fun: string, given: Dict): Promise<MinionAnswer> {
  const { control, jid: parent, user } = orchestration;
  const kwargs = new Dict([...given].filter(([name]) => name !== 'arg' && name !== 'kwarg'));
  const arg = joinArguments(
    withNamedText(asList(given.get('arg'))),
    new Dict([...kwargs, ...(p.dict.read(given.get('kwarg') ?? null) ?? [])]),
  );
  const jid = await control('run.submit', {
    spec: checkedSpec(masterSpec(fun, arg, user)),
    idempotencyKey: key,
    parent,
  });
  return (await answersOf(orchestration, jid))[0]!;
}

function masterStep(orchestration: Orchestration, kind: 'runner' | 'wheel', example: string): StateDeclaration {
  return defineState({
    name: `salt.${kind}`,
    doc: `Calls the ${kind} function that the name gives, with the other arguments.`,
    example,
    params: { name: p.text, saltenv: p.text.optional(), kwargs: p.keywords },
    plan: (context, { name, saltenv, kwargs }) => ({
      comment: `The ${kind} function ${name} would be called`,
      changes: new Dict(),
      async apply() {
        const given = new Dict([...kwargs, ...dict({ saltenv })]);
        const answer = await runOnMaster(orchestration, orchestration.nextKey(context, ''), `${kind}.${name}`, given);
        const changes = dict({ return: answer.value });
        if (answer.status === 'succeeded') return succeeded(`${name} succeeded`, changes);
        return {
          result: false,
          comment: `${name} failed`,
          changes,
          failure: answer.failure ?? failure('state.failed'),
        };
      },
    }),
  });
}

function parallelRunners(orchestration: Orchestration): StateDeclaration {
  return defineState({
    name: 'salt.parallel_runners',
    doc: 'Calls several runners at once, and waits for them all.',
    example: 'both:\n  salt.parallel_runners:\n    - runners:\n        web: [name: state.orch, kwarg: {mods: web}]',
    params: { name: p.text, runners: p.dict },
    plan: (context, { runners }) => ({
      comment: `${runners.size} runners would be called`,
      changes: new Dict(),
      async apply() {
        const calls = Array.from(runners, async ([id, items]) => {
          const given = new Dict(asList(items).flatMap((item) => (item instanceof Dict ? [...item] : [])));
          const fun = `runner.${str(given.get('name') ?? id)}`;
          given.delete('name');
          return {
            ...(await runOnMaster(orchestration, orchestration.nextKey(context, str(id)), fun, given)),
            minion: str(id),
          };
        });
        const answers = await Promise.all(calls);
        const failures = answers.filter(({ status }) => status !== 'succeeded').map(({ minion }) => minion);
        const changes = dict({ ret: byMinion(answers) });
        return failures.length > 0
          ? failed('state.failed', `These failed: ${failures.join(', ')}`, changes)
          : succeeded('All succeeded', changes);
      },
    }),
  });
}

export function stepStates(orchestration: Orchestration): StateDeclaration[] {
  return [
    defineState({
      name: 'salt.state',
      doc: 'Applies states on the targeted minions.',
      example: "web:\n  salt.state:\n    - tgt: 'web*'\n    - sls: nginx",
      params: stateParams,
      plan: (context, args) => planState(orchestration, context, args),
    }),
    defineState({
      name: 'salt.function',
      doc: 'Runs the function that the name gives on the targeted minions.',
      example: "cmd.run:\n  salt.function:\n    - tgt: 'web*'\n    - arg: [uptime]",
      params: functionParams,
      plan: (context, args) => planFunction(orchestration, context, args),
    }),
    masterStep(orchestration, 'runner', 'manage.up: salt.runner'),
    masterStep(orchestration, 'wheel', 'key.accept:\n  salt.wheel:\n    - match: web1'),
    parallelRunners(orchestration),
    waitForEvent(orchestration),
  ];
}
