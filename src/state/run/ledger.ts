// What a state run writes in its job's checkpoints, and reads back when it resumes.
import type { Checkpoints, Interruption } from '../../contract/checkpoints.ts';
import type { Dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { bootIdentity } from '../../system/processes.ts';
import type { RunPlan } from '../compile/plan.ts';
import { plainToValue, valueToPlain } from './plain.ts';
import type { RecordedResult, StateResult } from './result.ts';

/** Raise it when a note changes shape. A run can upgrade its own minion, so the older shapes must stay readable. */
const FORMAT = 1;

export type Halt = 'failhard' | 'pillar' | 'request';

/** All that a run needs to go on without compiling again. */
export interface Beginning {
  readonly plan: RunPlan;
  readonly opts: Dict;
  readonly saltenv: string;
}

/** Synced before a plan is applied. */
export interface Intent {
  readonly isReaction: boolean;
  /** What the plan predicted. */
  readonly changes: Dict;
  readonly runNumber: number;
  readonly startedAt: number;
}

/** A state whose process ended while its plan was being applied. */
export type CutShort = Intent & Interruption;

/** A slot is the index of a state in the plan. Listeners have the slots after the last state. */
interface Notes {
  beginning: Beginning & { format: number };
  pillar: Dict;
  intent: Intent & { slot: number; commit: number; boot: string; daemon: string };
  probe: { slot: number; result: StateResult };
  result: { slot: number; result: RecordedResult; halted: Halt | undefined };
}

export class Ledger {
  constructor(readonly checkpoints: Checkpoints) {}

  earlier<Kind extends keyof Notes>(kind: Kind): Notes[Kind][] {
    return this.checkpoints.earlier(kind).map((note) => valueToPlain(note) as Notes[Kind]);
  }

  note<Kind extends keyof Notes>(kind: Kind, note: Notes[Kind]): void {
    this.checkpoints.note(kind, () => plainToValue(note));
  }

  begin(beginning: Beginning, pillar: Dict): void {
    this.note('beginning', { ...beginning, format: FORMAT });
    this.note('pillar', pillar);
  }

  /** Undefined if no earlier process got as far as a checkpoint. */
  beginning(): (Beginning & { pillar: Dict }) | undefined {
    const [beginning] = this.earlier('beginning');
    if (!beginning) return undefined;
    if (beginning.format <= FORMAT) return { ...beginning, pillar: this.earlier('pillar').at(-1)! };
    throw new BrineError('interrupted', 'The run was begun by a newer release of Brine, so this one cannot resume it');
  }

  async intend(slot: number, intent: Intent): Promise<void> {
    const { count, daemon } = this.checkpoints;
    this.note('intent', { ...intent, slot, commit: count + 1, boot: bootIdentity(), daemon });
    await this.checkpoints.commit();
  }

  /** The states that were cut short, by slot. */
  cutShort(): Map<number, CutShort> {
    const circumstances = ({ boot, daemon }: Notes['intent']) => ({
      hasHostRebooted: boot !== bootIdentity(),
      hasMinionRestarted: daemon !== this.checkpoints.daemon,
    });
    return new Map(this.#openIntents().map((intent) => [intent.slot, { ...intent, ...circumstances(intent) }]));
  }

  /** Ends the processes of the states that were under way. A server that a finished state started lives on. */
  async endLeftovers(): Promise<void> {
    const { checkpoints } = this;
    if (checkpoints.isResumed)
      await checkpoints.endProcessesSince(
        Math.min(checkpoints.count, ...this.#openIntents().map(({ commit }) => commit)),
      );
  }

  #openIntents(): Notes['intent'][] {
    const finished = new Set(this.earlier('result').map(({ slot }) => slot));
    return this.earlier('intent').filter(({ slot }) => !finished.has(slot));
  }
}
