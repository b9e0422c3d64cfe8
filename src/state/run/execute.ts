// Runs one state whose requisites are met. This is the only place where a plan is applied.
import { setting } from '../../config/settings.ts';
import { declares } from '../../contract/bind.ts';
import { type Context, quietly } from '../../contract/context.ts';
import type { Outcome, Plan, StateContext, StateDeclaration } from '../../contract/declare.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict, isTruthy, type Value } from '../../lang/values.ts';
import { BrineError, failureCodeOf, messageOf } from '../../system/failure.ts';
import { compileTarget } from '../../target/match.ts';
import { at } from '../compile/high.ts';
import { type LowState, textOf } from '../compile/low.ts';
import { CONDITIONS } from '../keywords.ts';
import { bindState } from './arguments.ts';
import { applyCheckCommands, reasonToSkip } from './conditions.ts';
import type { CutShort } from './ledger.ts';
import { failedResult, skippedResult, type StateResult, withWarnings } from './result.ts';
import { readRetry, withRetries } from './retry.ts';
import { hasSlots } from './slots.ts';

export interface Task {
  readonly state: LowState;
  readonly allLow: readonly Dict[];
  /** `probe` is the dry run that a `prereq` asks for; `mock` calls no module at all. */
  readonly mode: 'apply' | 'test' | 'probe' | 'mock';
  /** The low data of the watched states that changed. */
  readonly changed: readonly Dict[];
  /** A `listen`: only the reaction runs. */
  readonly reactsOnly?: boolean;
  /** Called once the conditions have let the state through. */
  readonly onStart?: () => void;
  /** Called before a plan is applied. `isUnsafe` if it must not be applied twice. */
  readonly beforeApply?: (plan: Plan, how: { isReaction: boolean; isUnsafe: boolean }) => Promise<void>;
  readonly canResume?: () => boolean;
  /** An earlier process of this job died while it applied this state's plan. */
  readonly cutShort?: CutShort | undefined;
}

/** Never throws: whatever goes wrong is this state's failure. */
export async function executeState(context: Context, task: Task): Promise<StateResult> {
  const { state } = task;
  const warnings: string[] = [];
  const result = await failing(context, async () => {
    const declaration = await findDeclaration(context, state);
    const isHeldBack = task.mode === 'apply' && state.low.get('test') === true && !declares(declaration, 'test');
    const execution = new Execution(context, declaration, isHeldBack ? { ...task, mode: 'test' } : task, warnings);
    return execution.run();
  });
  return withWarnings(result, warnings);
}

async function failing({ log }: Context, work: () => Promise<StateResult>): Promise<StateResult> {
  try {
    return await work();
  } catch (error) {
    const code = failureCodeOf(error);
    if (code === 'internal' && error instanceof Error) log.debug(error.stack ?? '');
    return failedResult(code, messageOf(error));
  }
}

export async function findDeclaration({ registry }: Context, state: LowState): Promise<StateDeclaration> {
  const [module, name] = [textOf(state, 'state'), `${textOf(state, 'state')}.${textOf(state, 'fun')}`];
  const declaration = await registry.findState(name);
  if (!declaration) {
    const loaded = await registry.module(module, 'states');
    const absence = loaded?.absence?.(name);
    if (absence) throw new BrineError(absence.code, at(state.location, absence.message));
    const siblings = [...(loaded?.states.keys() ?? [])];
    const hint =
      siblings.length > 0
        ? didYouMean(name, siblings)
        : ` There are no '${module}' states.${didYouMean(name, await registry.extendedBy(undefined).names('states'))}`;
    throw new BrineError('function.not_found', at(state.location, `The state '${name}' is not available.${hint}`));
  }
  if (typeof state.low.get('name') !== 'string') {
    throw new BrineError(
      'argument.invalid',
      at(state.locations.get('name'), `the name ${textOf(state, 'name')} is not text; put it in quotes`),
    );
  }
  return declaration;
}

class Execution {
  readonly #context: StateContext;
  #conditionsPassed = false;

  constructor(
    context: Context,
    private readonly declaration: StateDeclaration,
    private readonly task: Task,
    private readonly warnings: string[],
  ) {
    const { state, allLow, mode, canResume = () => false } = task;
    const { low } = state;
    const chosen = setting(context.opts, 'lock_saltenv') ? undefined : low.get('saltenv');
    const runas = declares(declaration, 'runas') ? undefined : low.get('runas');
    this.#context = {
      ...quietly(context),
      saltenv: str(chosen ?? low.get('__env__') ?? context.saltenv),
      runas: isTruthy(runas) ? str(runas!) : context.runas,
      state: {
        id: textOf(state, '__id__'),
        sls: textOf(state, '__sls__'),
        isTest: mode !== 'apply',
        low,
        allLow,
        canResume,
      },
    };
  }

  /** A state that was cut short is checked again if it is declarative or guarded. */
  async run(): Promise<StateResult> {
    const { declaration, task } = this;
    const { state, cutShort } = task;
    if (!cutShort) return this.#runAfresh();
    if (declaration.afterInterruption) {
      const args = await bindState(this.#context, declaration, state, this.warnings);
      const known = await declaration.afterInterruption(this.#context, args, cutShort);
      if (known) return known;
    }
    const isGuarded = CONDITIONS.some((name) => asList(state.low.get(name)).some(isRealGuard));
    if (cutShort.isReaction || (declaration.unsafeToRepeat && !isGuarded)) {
      const what = cutShort.isReaction ? "this state's reaction" : 'this state';
      return failedResult('interrupted', `The job's process died during ${what}, which is not safe to repeat`);
    }
    const result = await this.#runAfresh();
    if (result.result === false || result.changes.size > 0) return result;
    // The first attempt made the change, and the states that watch this one must still hear of it.
    return {
      result: true,
      comment: `${result.comment}\nThe change was made before the run was interrupted`,
      changes: cutShort.changes,
    };
  }

  async #runAfresh(): Promise<StateResult> {
    const { declaration, task } = this;
    if (task.reactsOnly) {
      if (declaration.react) return this.#retrying(true);
      throw new BrineError(
        'unsupported',
        at(task.state.location, `${declaration.name} has no reaction for 'listen' to trigger; use 'onchanges'`),
      );
    }
    const own = await this.#retrying(false);
    const reacts =
      declaration.react && task.changed.length > 0 && own.changes.size === 0 && this.#conditionsPassed && !own.skipped;
    if (!reacts) return own;
    return task.mode === 'probe' ? { ...own, result: null } : this.#retrying(true);
  }

  #retrying(isReaction: boolean): Promise<StateResult> {
    const retry = readRetry(this.task.state, this.warnings);
    const attempt = () => failing(this.#context, () => this.#attempt(isReaction));
    return retry && this.task.mode === 'apply' ? withRetries(retry, attempt) : attempt();
  }

  async #attempt(isReaction: boolean): Promise<StateResult> {
    const { declaration, task, warnings } = this;
    const { state, mode } = task;
    const isDecided = (isReaction && !task.reactsOnly) || !CONDITIONS.some((name) => state.low.has(name));
    const reason = isDecided ? undefined : await reasonToSkip(this.#context, state, warnings);
    this.#conditionsPassed = reason === undefined;
    const result = reason === undefined ? await this.#call(isReaction) : skippedResult('condition', reason);
    const isChecked =
      state.low.has('check_cmd') && !declares(declaration, 'check_cmd') && mode !== 'probe' && mode !== 'mock';
    return isChecked ? applyCheckCommands(this.#context, state, result) : result;
  }

  async #call(isReaction: boolean): Promise<StateResult> {
    const { declaration, task } = this;
    const context = this.#context;
    if (task.mode === 'mock') return { result: true, comment: 'Not called, mocked', changes: new Dict() };
    if (!meetsGlobalConditions(context, declaration.name)) {
      return {
        result: null,
        comment: 'Not run: this minion does not meet global_state_conditions',
        changes: new Dict(),
        skipped: 'condition',
      };
    }
    const args = await bindState(context, declaration, task.state, this.warnings);
    const name = hasSlots(task.state.low.get('name')!) && typeof args.name === 'string' ? args.name : undefined;
    const umask = declares(declaration, 'umask') ? undefined : readUmask(task.state);
    const previousUmask = umask === undefined ? undefined : process.umask(umask);
    task.onStart?.();
    try {
      const work = async () =>
        this.#settle(
          await (isReaction ? declaration.react!(context, args, task.changed) : declaration.plan(context, args)),
          isReaction,
        );
      return { name, ...(await failing(context, work)) };
    } finally {
      if (previousUmask !== undefined) process.umask(previousUmask);
    }
  }

  async #settle(observed: Outcome | Plan, isReaction: boolean): Promise<StateResult> {
    if (!('apply' in observed)) return observed;
    const { apply: _apply, ...predicted } = observed;
    if (this.task.mode !== 'apply') return { ...predicted, result: null };
    this.warnings.push(...(observed.warnings ?? []));
    await this.task.beforeApply?.(observed, {
      isReaction,
      isUnsafe: isReaction || this.declaration.unsafeToRepeat === true,
    });
    return observed.apply();
  }
}

/** A condition that a template has already decided cannot tell whether the state has done its work. */
function isRealGuard(condition: Value): boolean {
  return condition !== null && typeof condition !== 'boolean';
}

function readUmask({ low, locations }: LowState): number | undefined {
  const given = low.get('umask') ?? null;
  if (given === null) return undefined;
  if (/^0*[0-7]{1,3}$/.test(str(given))) return parseInt(str(given), 8);
  throw new BrineError('argument.invalid', at(locations.get('umask'), "'umask' must be an octal number such as 022"));
}

function meetsGlobalConditions(context: Context, name: string): boolean {
  const key = 'global_state_conditions';
  const conditions = setting(context.opts, key) ?? context.grains.get(key) ?? context.pillar.get(key);
  if (!(conditions instanceof Dict)) return true;
  const targets = ['*', name.split('.')[0]!, name].flatMap((scope) => asList(conditions.get(scope)));
  const nodegroups = setting(context.opts, 'nodegroups');
  return (
    targets.length === 0 || targets.some((target) => compileTarget(target, 'compound', { nodegroups }).matches(context))
  );
}
