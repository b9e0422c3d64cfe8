// Takes a plan's steps in order, and keeps the record of what came of them.
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, isTruthy } from '../../lang/values.ts';
import { failure, failureCodeOf, messageOf } from '../../system/failure.ts';
import type { LinkedState } from '../compile/link.ts';
import { type LowState, tagOf, textOf } from '../compile/low.ts';
import type { RunPlan } from '../compile/plan.ts';
import { type Step, stepsBefore } from '../compile/schedule.ts';
import { executeState, type Task } from './execute.ts';
import type { Halt, Ledger } from './ledger.ts';
import { failedResult, type RecordedResult, resultToData, type StateResult, withWarnings } from './result.ts';
import { Resumption } from './resumption.ts';
import { judgeRequisites, triggersOnfail, withOwnCause, type Verdict } from './verdict.ts';

export interface RunOptions {
  readonly mode: 'apply' | 'test' | 'mock';
  /** For `reload_pillar`: brings `context.pillar` up to date, or throws. */
  reloadPillar(): Promise<void>;
  /** Asked before each state, and may hold the run up. False ends it. */
  mayContinue?(id: string): Promise<boolean>;
  /** Where the run keeps its checkpoints, and finds those of its earlier processes. */
  readonly ledger?: Ledger | undefined;
}

/** Plain data. With its plan, it is all there is to know about a run so far. */
export interface RunRecord {
  nextRunNumber: number;
  /** Why the remaining steps are not taken. */
  halted?: Halt | undefined;
  /** By the index of the state in the plan. */
  readonly results: Map<number, RecordedResult>;
  readonly probes: Map<number, StateResult>;
  /** The results of `listen`, which have no step of their own. */
  readonly reactions: { readonly low: Dict; readonly result: RecordedResult }[];
}

/** Takes the steps that no earlier process of the job has finished, and then the listeners. */
export async function runPlan(context: Context, plan: RunPlan, options: RunOptions): Promise<RunRecord> {
  const record: RunRecord = { nextRunNumber: 0, results: new Map(), probes: new Map(), reactions: [] };
  await new Runner(context, plan, options, record).run();
  return record;
}

/** Salt's result of a state run: each state's result under its tag, in the order in which they ran. */
export function recordToData(plan: RunPlan, { results, reactions }: RunRecord): Dict {
  const all = [...Array.from(results, ([index, result]) => ({ low: plan.states[index]!.low, result })), ...reactions];
  return new Dict(
    all
      .sort((a, b) => a.result.runNumber - b.result.runNumber)
      .map((each) => [tagOf(each), resultToData(each, each.result)]),
  );
}

const LONGEST_STRETCH_MS = 20;

const now = () => performance.timeOrigin + performance.now();

class Runner {
  readonly #allLow: readonly Dict[];
  readonly #total: number;
  /** The `parallel` states that have not finished. */
  readonly #background = new Map<number, Promise<void>>();
  readonly #disabled: readonly string[];
  readonly #resumption: Resumption | undefined;
  #lastYield = now();

  constructor(
    private readonly context: Context,
    private readonly plan: RunPlan,
    private readonly options: RunOptions,
    private readonly record: RunRecord,
  ) {
    this.#allLow = plan.states.map(({ low }) => low);
    this.#total = plan.steps.filter(({ isProbe }) => !isProbe).length;
    this.#disabled = asList(context.grains.get('state_runs_disabled')).map(str);
    this.#resumption = options.ledger && new Resumption(options.ledger, plan, record);
  }

  async run(): Promise<void> {
    const { plan, record } = this;
    await this.#resumption?.replay(
      async (state) => (await this.#declarationOf(state))?.replayOnResume === true,
      (state) => this.#carryOut(state, { changed: [] }, {}),
    );
    try {
      for (const step of plan.steps) {
        // A parallel state that was under way when the run halted still owes its result.
        if (!record.halted || this.#resumption?.cutShort(step.state)) await this.#take(step);
      }
    } finally {
      await Promise.all(this.#background.values());
    }
    // What has changed is heard even after `failhard`, since no later run would hear it.
    if (record.halted !== 'pillar') await this.#notifyListeners();
  }

  async #take(step: Step): Promise<void> {
    const { context, record } = this;
    const state = this.plan.states[step.state]!;
    // The umask belongs to the whole process, so a state that sets it runs alone.
    const runsAlone = state.low.has('umask') && !(await this.#handlesUmask(state));
    if (runsAlone) await Promise.all(this.#background.values());
    else if (this.#background.size > 0)
      await Promise.all(
        stepsBefore(this.plan.states, step).flatMap((other) => this.#background.get(other.state) ?? []),
      );
    if (record.halted && !this.#resumption?.cutShort(step.state)) return;

    const verdict = withOwnCause(this.#judge(state, step.isProbe), record.probes.get(step.state));
    if (step.isProbe) {
      if (!record.probes.has(step.state)) {
        const result = await this.#carryOut(state, verdict, { mode: this.options.mode === 'mock' ? 'mock' : 'probe' });
        record.probes.set(step.state, result);
        this.options.ledger?.note('probe', { slot: step.state, result });
      }
      // When its requisites already rule the state out, that is its result, and its own step has nothing left to do.
      if (!('instead' in verdict)) return;
    }
    if (record.results.has(step.state)) return;
    const id = textOf(state, '__id__');
    context.job.progress({ step: id, done: record.results.size, total: this.#total });
    // Many states never wait for anything, and a long row of them would hold up heartbeats, signals and progress.
    if (now() - this.#lastYield > LONGEST_STRETCH_MS) {
      await yieldToEvents();
      this.#lastYield = now();
    }
    if ((await this.options.mayContinue?.(id)) === false) {
      record.halted = 'request';
      return;
    }
    let onStart = () => {};
    const started = new Promise<void>((resolve) => (onStart = resolve));
    const finished = this.#timed(step.state, state, (task) =>
      this.#carryOut(state, verdict, { ...task, onStart }),
    ).then((result) => {
      record.results.set(step.state, result);
      this.#background.delete(step.state);
    });
    if (runsAlone || !isTruthy(state.low.get('parallel'))) return finished;
    this.#background.set(step.state, finished);
    await Promise.race([started, finished]);
  }

  #declarationOf(state: LowState) {
    return this.context.registry.findState(`${textOf(state, 'state')}.${textOf(state, 'fun')}`);
  }

  async #handlesUmask(state: LowState): Promise<boolean> {
    const declaration = await this.#declarationOf(state);
    return declaration !== undefined && Object.hasOwn(declaration.params, 'umask');
  }

  #judge(state: LinkedState, isProbe: boolean): Verdict {
    const { plan, record } = this;
    const name = `${textOf(state, 'state')}.${textOf(state, 'fun')}`;
    const glob = this.#disabled.find((each) => fnmatch(name, each));
    if (glob !== undefined) {
      return {
        instead: {
          ...failedResult('state.disabled', `${name} is disabled on this minion; 'state.enable ${glob}' enables it`),
          skipped: 'blocked',
        },
      };
    }
    return judgeRequisites(state, (requisite) => {
      const targets = state.links[requisite];
      if (!targets || (isProbe && requisite === 'prerequired')) return [];
      return targets.flatMap((index) => {
        const outcome = (requisite === 'prereq' ? record.probes : record.results).get(index);
        return outcome ? [{ state: plan.states[index]!, outcome }] : [];
      });
    });
  }

  async #carryOut(state: LowState, verdict: Verdict, task: Partial<Task>): Promise<StateResult> {
    if ('instead' in verdict) return verdict.instead;
    const refusal = this.#resumption?.refusal(task.cutShort);
    if (refusal) return refusal;
    const changed = verdict.changed.map(({ low }) => low);
    return executeState(this.context, { state, allLow: this.#allLow, mode: this.options.mode, changed, ...task });
  }

  /** Numbers, times and announces one result, and acts on the general arguments that follow a state. */
  async #timed(
    slot: number,
    state: LowState,
    work: (task: Partial<Task>) => Promise<StateResult>,
  ): Promise<RecordedResult> {
    const { context, record } = this;
    const { runNumber, startedAt } = this.#resumption?.cutShort(slot) ?? {
      runNumber: record.nextRunNumber++,
      startedAt: now(),
    };
    context.log.info(`Running ${tagOf(state)}`);
    const task = this.#resumption?.taskFor(slot, { runNumber, startedAt }) ?? {};
    const outcome = await this.#reload(state, withWarnings(await work(task), state.warnings));
    const result = { ...outcome, runNumber, startedAt, durationMs: now() - startedAt };
    if (result.result === false) {
      if (result.skipped !== 'blocked') context.log.error(`${textOf(state, '__id__')}: ${result.comment}`);
      const stopsRun = isTruthy(state.low.get('failhard') ?? setting(context.opts, 'failhard'));
      if (stopsRun && this.options.mode !== 'test') record.halted ??= 'failhard';
    }
    await this.#resumption?.finished(slot, result);
    await this.#announce(state, result);
    return result;
  }

  async #reload({ low }: LowState, result: StateResult): Promise<StateResult> {
    if (result.skipped === 'blocked' || result.skipped === 'untriggered') return result;
    const { extensions } = this.context.registry;
    const hasChanged = result.result === true && result.changes.size > 0;
    const asks = (name: string) => isTruthy(low.get(name));
    if (asks('force_reload_modules') || (hasChanged && asks('reload_modules'))) extensions?.reload(this.context);
    else if (hasChanged) extensions?.retryAbsent();
    try {
      if (isTruthy(low.get('reload_grains'))) await this.context.host.refreshGrains();
      if (isTruthy(low.get('reload_pillar'))) {
        await this.options.reloadPillar();
        this.options.ledger?.note('pillar', this.context.pillar);
      }
      return result;
    } catch (error) {
      this.record.halted = 'pillar';
      const comment = `${result.comment}\nThe run stops here, because reloading failed: ${messageOf(error)}`;
      return { ...result, result: false, comment, failure: failure(failureCodeOf(error)) };
    }
  }

  async #announce(state: LowState, result: RecordedResult): Promise<void> {
    const { id, job, host, opts, log } = this.context;
    const wanted = state.low.get('fire_event');
    const topic = wanted === true ? textOf(state, 'name') : typeof wanted === 'string' ? wanted : undefined;
    if (topic === undefined && !setting(opts, 'state_events')) return;
    const tag =
      topic === undefined
        ? `salt/job/${job.jid}/prog/${id}/${result.runNumber}`
        : `salt/state_result/${job.jid}/${id}/${topic}`;
    try {
      await host.sendEvent(
        tag,
        dict({ ret: resultToData(state, result), len: topic === undefined ? this.#total : undefined }),
      );
    } catch (error) {
      // The state has run, and its result must not be lost for want of an event.
      log.warning(`The event ${tag} was not sent: ${messageOf(error)}`);
    }
  }

  async #notifyListeners(): Promise<void> {
    const { plan, record } = this;
    const hasChanged = (index: number) => isTruthy(record.results.get(index)?.changes);
    const add = async (state: LowState, work: (task: Partial<Task>) => Promise<StateResult>) => {
      const slot = plan.states.length + record.reactions.length;
      const result = this.#resumption?.earlierResult(slot) ?? (await this.#timed(slot, state, work));
      record.reactions.push({ low: state.low, result });
    };
    for (const { state: index, heard } of plan.listeners) {
      const changed = heard.filter(hasChanged).map((each) => plan.states[each]!);
      if (changed.length === 0) continue;
      const state = plan.states[index]!;
      const id = `listener_${textOf(state, '__id__')}`;
      const listener = { ...state, low: new Dict(state.low).set('__id__', id) };
      this.context.job.progress({ step: id, done: this.#total, total: this.#total });
      await add({ ...listener, low: new Dict(listener.low).set('fun', 'mod_watch') }, (task) =>
        this.#carryOut(listener, { changed }, { ...task, reactsOnly: true }),
      );
    }
    for (const { kind, name, comment, unheard } of plan.deadListeners) {
      if (unheard !== undefined && !hasChanged(unheard)) continue;
      const low = dict({
        state: 'Listen_Error',
        __id__: `listen_${name}`,
        name: `listen_${kind}`,
        fun: 'Listen_Error',
      });
      const result = { ...failedResult('requisite.not_found', comment), name: `listen_${kind}:${name}` };
      await add({ low, location: undefined, locations: new Map(), warnings: [] }, async () => result);
    }
  }
}

/** The first failure that counts for the job. One that a successful `onfail` with `onfail_stop: False` handled does not. */
export function firstFailure(plan: RunPlan, { results, reactions }: RunRecord): RecordedResult | undefined {
  const isHandled = new Map<number, boolean>();
  plan.states.forEach(({ low, links }, index) => {
    if (low.get('onfail_stop') !== false) return;
    for (const target of links.onfail ?? []) {
      const outcome = results.get(target);
      if (outcome && triggersOnfail(outcome, low.get('onfail_codes')))
        isHandled.set(target, isHandled.get(target) !== false && results.get(index)?.result === true);
    }
  });
  const counted = [
    ...[...results].filter(([index]) => !isHandled.get(index)).map(([, result]) => result),
    ...reactions.map(({ result }) => result),
  ];
  const failures = counted.filter(({ result }) => result === false);
  // A state that a prereq blocks has its result before the state that is at fault.
  return failures.find((each) => each.failure?.code !== 'requisite.failed') ?? failures[0];
}
