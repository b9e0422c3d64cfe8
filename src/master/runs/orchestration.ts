// What the steps of one orchestration share: keys that make each step's job the same job after a resume, and the place
// in the event log at which each step began.
import { createHash } from 'node:crypto';
import type { Control } from '../../client/control-api.ts';
import { patiently } from '../../client/follow.ts';
import type { Checkpoints } from '../../contract/checkpoints.ts';
import type { StateContext } from '../../contract/declare.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict } from '../../lang/values.ts';
import { WAITING_REQUISITES } from '../../state/keywords.ts';

export class Orchestration {
  /** Waits out an outage of the database, since every request of a step is safe to repeat. */
  readonly control: Control;
  /** By ID, in the order in which the steps began. */
  readonly #cursors = new Map<string, number>();
  readonly #attempts = new Map<string, number>();
  /** The events that have already ended a wait. */
  readonly #heard: Set<number>;

  constructor(
    readonly jid: string,
    readonly user: string,
    control: Control,
    private readonly checkpoints: Checkpoints,
  ) {
    this.control = (method, params) => patiently(() => control(method, params));
    for (const [id, cursor] of checkpoints.earlier('cursor').map(asList)) this.#cursors.set(str(id!), Number(cursor));
    this.#heard = new Set(checkpoints.earlier('heard').flatMap(asList).map(Number));
  }

  /** The commit also fixes the plan before the first step submits anything. */
  async beginStep(id: string): Promise<void> {
    if (this.#cursors.has(id)) return;
    const { cursor } = await this.control('events.read', { cursor: null });
    this.#cursors.set(id, cursor);
    this.checkpoints.note('cursor', () => [id, cursor]);
    await this.checkpoints.commit();
  }

  /** Each attempt of a step has its own. After a resume they are counted afresh, and so find the same jobs. */
  nextKey({ state }: StateContext, part: string): string {
    const step = JSON.stringify([state.id, ...['fun', 'name'].map((name) => str(state.low.get(name) ?? '')), part]);
    this.#attempts.set(step, (this.#attempts.get(step) ?? 0) + 1);
    return `step/${this.jid}/${createHash('sha256').update(step).digest('base64url')}/${this.#attempts.get(step)}`;
  }

  /** From before the previous step, and before any step that this one names in a requisite. */
  cursorFor({ state }: StateContext): number {
    const ids = [...this.#cursors.keys()];
    const items = WAITING_REQUISITES.flatMap((kind) => asList(state.low.get(kind)));
    const named = items.flatMap((item) => (item instanceof Dict ? [...item.values()] : [item]));
    const targets = state.allLow.filter((low) =>
      ['__id__', 'name', '__sls__'].some((key) => named.includes(low.get(key) ?? null)),
    );
    const steps = [state.id, ids[ids.indexOf(state.id) - 1], ...targets.map((low) => str(low.get('__id__') ?? ''))];
    return Math.min(...steps.flatMap((id) => this.#cursors.get(id ?? '') ?? []));
  }

  hasHeard(seq: number): boolean {
    return this.#heard.has(seq);
  }

  /** Call it as the wait ends, so that it commits with the step's result. */
  noteHeard(seqs: number[]): void {
    for (const seq of seqs) this.#heard.add(seq);
    this.checkpoints.note('heard', () => seqs);
  }
}
