// What every state function does around its own work: settings, fresh pillar, the lock and the job's return code.
import { setting } from '../../config/settings.ts';
import type { Context, PillarRequest } from '../../contract/context.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { SourceError } from '../../lang/source.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict, dict, isTruthy, type Value } from '../../lang/values.ts';
import { CompileError } from '../../state/compile/high.ts';
import type { RunPlan } from '../../state/compile/plan.ts';
import { describeTicket, StateLockedError, withStateLock } from '../../state/lock.ts';
import { waitOutPause, writePauses } from '../../state/pauses.ts';
import { Ledger } from '../../state/run/ledger.ts';
import { firstFailure, recordToData, runPlan } from '../../state/run/runner.ts';
import { BrineError, failureCodeOf, failure } from '../../system/failure.ts';
import { readPillarOverride } from '../pillar/override.ts';
import { syncForRun } from '../saltutil/sync.ts';

export const RETCODES = { compile: 1, state: 2, pillar: 5 };

/** Salt puts `test` and `queue` among the positional parameters, in places that differ between functions. */
export const test = p.value.default(null);
export const queue = p.value.default(null);

export const sessionParams = {
  saltenv: p.text.optional().keywordOnly(),
  pillarenv: p.text.optional().keywordOnly(),
  pillar: p.value.default(null).keywordOnly(),
  pillar_enc: p.text.optional().keywordOnly(),
  concurrent: p.bool.default(false).keywordOnly(),
  mock: p.bool.default(false).keywordOnly(),
  state_events: p.bool.optional().keywordOnly(),
  terse: p.bool.default(false).keywordOnly(),
  localconfig: p.unsupported.keywordOnly(),
  orchestration_jid: p.notNeeded.keywordOnly(),
  kwargs: p.keywords,
};

export const treeParams = {
  ...sessionParams,
  // In Salt it runs states in spite of pillar errors, which nothing does here. Without errors it has no effect.
  force: p.notNeeded.keywordOnly(),
  cache: p.unsupported.keywordOnly(),
  cache_name: p.notNeeded.keywordOnly(),
  sync_mods: p.value.default(null).keywordOnly(),
};

export type SessionArgs = Args<typeof sessionParams> & {
  readonly test?: Value;
  readonly queue?: Value;
  readonly sync_mods?: Value;
};

export interface Session {
  /** With this run's settings and pillar. */
  readonly context: Context;
  /** Syncs the extensions of these environments. True if that changed any, and so perhaps grains and pillar. */
  sync(saltenvs: readonly string[]): Promise<boolean>;
  /** Runs the plan, fails the job if a state fails, and gives the results. */
  run(plan: RunPlan): Promise<Dict>;
}

interface Scope {
  /** Without one, a run that names no environment covers them all. */
  readonly defaultSaltenv?: string | undefined;
  /** Its states come from the file roots. */
  readonly readsTree?: boolean;
}

class PillarError extends BrineError {
  constructor(readonly messages: readonly string[]) {
    super('pillar.failed', messages.join('\n'));
  }
}

/** Items of a list, or of text with commas. */
export function splitNames(value: Value): string[] {
  return (Array.isArray(value) ? value.map(str) : value === null ? [] : str(value).split(','))
    .map((name) => name.trim())
    .filter(Boolean);
}

/** For functions that only compile. Errors come back as Salt's list of messages, and fail the job. */
export function compiling(
  context: Context,
  args: SessionArgs,
  scope: Scope,
  work: (session: Session) => Promise<Value>,
): Promise<Value> {
  return listingErrors(context, async () => work(await openSession(context, args, scope)));
}

/** The same, with the lock held from before pillar is compiled. */
export function running(
  context: Context,
  args: SessionArgs,
  scope: Scope,
  work: (session: Session) => Promise<Value>,
): Promise<Value> {
  const wanted = args.queue ?? setting(context.opts, 'state_queue');
  const turn = {
    maxQueue: typeof wanted === 'number' ? wanted || Infinity : isTruthy(wanted) ? Infinity : 0,
    isConcurrent: args.concurrent,
  };
  // A run that one of these states starts is part of that state, and has no checkpoints of its own.
  const { checkpoints, ...job } = context.job;
  const [inner, ledger] = [{ ...context, job }, checkpoints && new Ledger(checkpoints)];
  return listingErrors(context, async () => {
    await ledger?.endLeftovers();
    return withStateLock(context, turn, async () => {
      const earlier = ledger?.beginning();
      if (earlier) return sessionOn(inner, args, earlier, ledger).run(earlier.plan);
      if (checkpoints?.refusal)
        throw new BrineError('interrupted', `The run was interrupted, and did not resume: ${checkpoints.refusal}`);
      return work(await openSession(inner, args, scope, ledger));
    });
  });
}

async function listingErrors({ job }: Context, work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof PillarError) {
      job.fail(RETCODES.pillar, failure(error.code));
      return ['Pillar has errors, so no state was run:', ...error.messages];
    }
    if (error instanceof StateLockedError) {
      job.fail(RETCODES.compile, failure(error.code));
      return error.holders.map(describeTicket);
    }
    const isMistake =
      error instanceof SourceError ||
      error instanceof CompileError ||
      (error instanceof BrineError && /^(state\.(compile|disabled)|render\.failed|extension\..*)$/.test(error.code));
    if (!isMistake) throw error;
    job.fail(RETCODES.compile, failure(failureCodeOf(error)));
    return error instanceof CompileError ? [...error.messages] : [error.message];
  }
}

async function pillarRequest(context: Context, args: SessionArgs): Promise<PillarRequest> {
  const inherited = setting(context.opts, 'pillarenv_from_saltenv') ? args.saltenv : undefined;
  const override = await readPillarOverride(context, args.pillar, args.pillar_enc);
  return { saltenv: args.saltenv, pillarenv: args.pillarenv ?? inherited, override };
}

async function openSession(
  given: Context,
  args: SessionArgs,
  { defaultSaltenv, readsTree }: Scope,
  ledger?: Ledger,
): Promise<Session> {
  const opts = await runSettings(given, args);
  const saltenv = args.saltenv ?? setting(opts, 'saltenv') ?? defaultSaltenv;
  if (isTruthy(args.sync_mods))
    await syncForRun(given, [saltenv ?? 'base'], splitNames(args.sync_mods === true ? 'all' : args.sync_mods!));
  const request = await pillarRequest(given, args);
  opts.set('saltenv', saltenv ?? null).set('pillarenv', request.pillarenv ?? setting(opts, 'pillarenv'));
  if (readsTree) prepareToRead(given, saltenv ?? 'base');
  const view = { opts, saltenv: saltenv ?? 'base', pillar: await soundPillar(given, request) };
  // A caller's `pillar={test: True}` is data for the tree, not a setting.
  const ownPillar = request.override?.has('test') ? given.pillar : view.pillar;
  opts.set('test', askedTest(args) ?? isTestByDefault({ ...given, opts, pillar: ownPillar }));
  const session = sessionOn(given, args, view, ledger);

  const known = ['test', 'queue', 'exclude', ...Object.keys(treeParams)];
  const ignored = [...args.kwargs.keys()].map(str).filter((name) => !name.startsWith('__') && !isTestArgument(name));
  const warnings = ignored.map(
    (name) => `${given.job.fun} has no argument '${name}', so it is ignored.${didYouMean(name, known)}`,
  );
  for (const warning of warnings) given.log.warning(warning);

  const run = (plan: RunPlan) => {
    plan.states[plan.steps[0]?.state ?? 0]?.warnings.push(...warnings);
    ledger?.begin({ plan, opts, saltenv: view.saltenv }, view.pillar);
    return session.run(plan);
  };
  return { ...session, run };
}

/** Uses the time in which the master compiles pillar. A failure here is met again by whatever needs the result. */
function prepareToRead({ files }: Context, saltenv: string): void {
  files.prefetch?.(saltenv);
  setImmediate(() => import('../../render/template.ts').catch(() => {}));
}

/** A session with settings and pillar that are already worked out, as they are for a run that resumes. */
function sessionOn(
  given: Context,
  args: SessionArgs,
  { opts, saltenv, pillar }: Pick<Context, 'opts' | 'saltenv' | 'pillar'>,
  ledger: Ledger | undefined,
): Session {
  const context = { ...given, opts, saltenv, pillar };
  const reloadPillar = async () => {
    await given.host.refreshPillar();
    pillar.replaceWith(await soundPillar(given, await pillarRequest(given, args)));
  };
  const run = async (plan: RunPlan) => {
    const mode = args.mock ? 'mock' : setting(opts, 'test') ? 'test' : 'apply';
    const mayContinue = async (id: string) => {
      await given.job.beforeState?.(id);
      return waitOutPause(context, id);
    };
    const record = await runPlan(context, plan, { mode, reloadPillar, mayContinue, ledger });
    writePauses(context, context.job.jid, new Dict());
    const failed = firstFailure(plan, record);
    if (failed) given.job.fail(RETCODES.state, failed.failure ?? failure('state.failed'));
    else if (record.halted)
      given.job.fail(RETCODES.state, failure(record.halted === 'request' ? 'job.cancelled' : 'state.failed'));
    else if (plan.steps.length === 0) given.job.fail(RETCODES.state, failure('state.none'));
    const results = recordToData(plan, record);
    return args.terse || setting(opts, 'state_data') === 'terse'
      ? new Dict([...results].filter(([, result]) => isEventful(result)))
      : results;
  };
  const sync = async (saltenvs: readonly string[]) => {
    if (!(await syncForRun(context, saltenvs))) return false;
    pillar.replaceWith(await soundPillar(given, await pillarRequest(given, args)));
    return true;
  };
  return { context, run, sync };
}

/** The minion's settings, under those of the master that bear on a state run. */
async function runSettings({ opts, host }: Context, args: SessionArgs): Promise<Dict> {
  if (args.saltenv !== undefined && setting(opts, 'lock_saltenv') && args.saltenv !== setting(opts, 'saltenv')) {
    throw new BrineError('argument.invalid', "lock_saltenv is set, so 'saltenv' cannot be changed");
  }
  const master = await host.masterOpts();
  const eitherSide = (name: 'failhard' | 'state_events') => setting(opts, name) || setting(master, name);
  return new Dict([
    ...opts,
    ...master,
    ...dict({ failhard: eitherSide('failhard'), state_events: args.state_events ?? eitherSide('state_events') }),
  ]);
}

async function soundPillar({ host }: Context, request: PillarRequest): Promise<Dict> {
  const pillar = await host.compilePillar(request);
  if (pillar.has('_errors')) throw new PillarError(asList(pillar.get('_errors')).map(str));
  return pillar;
}

export const isTestArgument = (name: Value) => str(name).toLowerCase() === 'test';

/** Null if the caller did not say. Salt takes `Test=True` too, and whoever types that expects nothing to change. */
export function askedTest({ test: given = null, kwargs }: Pick<SessionArgs, 'test' | 'kwargs'>): boolean | null {
  if (given !== null) return isTruthy(given);
  return [...kwargs].some(([name, value]) => isTestArgument(name) && isTruthy(value)) || null;
}

function isTestByDefault({ opts, grains, pillar }: Context): boolean {
  return setting(opts, 'test') || grains.get('test') === true || pillar.get('test') === true;
}

function isEventful(result: Value): boolean {
  return result instanceof Dict && (result.get('result') !== true || isTruthy(result.get('changes')));
}
