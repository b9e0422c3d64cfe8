// When a run checkpoints, and how it picks up where an earlier process of its job left off.
import { Dict, dict } from '../../lang/values.ts';
import type { LowState } from '../compile/low.ts';
import type { RunPlan } from '../compile/plan.ts';
import { CONDITIONS } from '../keywords.ts';
import type { Task } from './execute.ts';
import type { CutShort, Intent, Ledger } from './ledger.ts';
import { failedResult, type RecordedResult, type StateResult } from './result.ts';
import type { RunRecord } from './runner.ts';

const HEARING_REQUISITES = ['watch', 'watch_any', 'onchanges', 'onchanges_any'] as const;

export class Resumption {
  readonly #earlier = new Map<number, RecordedResult>();
  readonly #cutShort: Map<number, CutShort>;
  /** The states whose changes another state acts on. */
  readonly #watched: Set<number>;
  readonly #intended = new Set<number>();

  /** Fills `record` with what is already done. */
  constructor(
    private readonly ledger: Ledger,
    private readonly plan: RunPlan,
    private readonly record: RunRecord,
  ) {
    this.#cutShort = ledger.cutShort();
    this.#watched = new Set([
      ...plan.states.flatMap(({ links }) => HEARING_REQUISITES.flatMap((requisite) => links[requisite] ?? [])),
      ...plan.listeners.flatMap(({ heard }) => heard),
    ]);
    for (const { slot, result } of ledger.earlier('probe')) record.probes.set(slot, result);
    for (const { slot, result, halted } of ledger.earlier('result')) {
      this.#earlier.set(slot, result);
      if (slot < plan.states.length) record.results.set(slot, result);
      record.halted ??= halted;
    }
    for (const { runNumber } of [...this.#earlier.values(), ...this.#cutShort.values()])
      record.nextRunNumber = Math.max(record.nextRunNumber, runNumber + 1);
  }

  earlierResult(slot: number): RecordedResult | undefined {
    return this.#earlier.get(slot);
  }

  cutShort(slot: number): CutShort | undefined {
    return this.#cutShort.get(slot);
  }

  /** The result of every state that is left, if the run may not go on. */
  refusal(cutShort: CutShort | undefined): StateResult | undefined {
    const { refusal } = this.ledger.checkpoints;
    if (refusal === undefined) return undefined;
    const fate = cutShort ? 'The run was interrupted during this state' : 'The run was interrupted';
    return failedResult('interrupted', `${fate}, and did not resume: ${refusal}`);
  }

  /** Calls again the finished states whose effect was lost with the process. Their conditions have been decided. */
  async replay(needsReplay: (state: LowState) => Promise<boolean>, run: (state: LowState) => Promise<unknown>) {
    for (const [slot, { result, skipped }] of this.record.results) {
      const state = this.plan.states[slot]!;
      if (!result || skipped || !(await needsReplay(state))) continue;
      const low = new Dict(state.low);
      for (const name of [...CONDITIONS, 'check_cmd']) low.delete(name);
      await run({ ...state, low });
    }
  }

  taskFor(slot: number, timing: Pick<Intent, 'runNumber' | 'startedAt'>): Partial<Task> {
    return {
      cutShort: this.#cutShort.get(slot),
      canResume: () => this.ledger.checkpoints.isResumable,
      beforeApply: async (plan, { isReaction, isUnsafe }) => {
        if (!isUnsafe && !this.#watched.has(slot)) return;
        // Some states predict no details, and a watcher hears only of changes that are not empty.
        const changes = plan.changes.size > 0 ? plan.changes : dict({ planned: plan.comment });
        this.#intended.add(slot);
        await this.ledger.intend(slot, { ...timing, isReaction, changes });
      },
    };
  }

  /** A result that changed nothing can be had again, so it waits for the next commit. */
  async finished(slot: number, result: RecordedResult): Promise<void> {
    const { ledger, record } = this;
    if (ledger.checkpoints.refusal !== undefined) return;
    ledger.note('result', { slot, result, halted: record.halted });
    const wasUnderWay = this.#intended.has(slot) || this.#cutShort.delete(slot);
    if (wasUnderWay || (result.result !== null && result.changes.size > 0)) await ledger.checkpoints.commit();
  }
}
