// Keeps the upper master's picture of this one's minions up to date, by sending what differs from it.
import { MAX_RELAYED_DATA_BYTES } from '../../link/limits.ts';
import type { Requester } from '../../link/peer.ts';
import type { MasterApi } from '../../link/protocol.ts';
import { MAX_REASON_LENGTH, type RosterEntry } from '../../link/syndic.ts';
import { readRoster, rosterChanges, stampedData } from '../../store/roster.ts';
import { inChunks, type Store } from '../../store/store.ts';
import { listConflicts } from '../../store/syndics.ts';
import { inBatches } from './batches.ts';

type Row = Awaited<ReturnType<typeof readRoster>>[number] & { conflict: string | null };

const DATA_ROWS = 50;
/** For data that is older than stamps, or has never been stored. */
const UNSTAMPED = 'none';

export class RosterSender {
  /** By id: the row that the upper master was last sent, and the stamp of the data that it has. */
  readonly #told: Map<string, { row?: string; stamp: string | null }>;
  readonly #wanted = new Set<string>();
  readonly #gone = new Set<string>();
  /** The last change that has been sent. */
  #seq: number | undefined;

  constructor(
    private readonly store: Store,
    private readonly request: Requester<MasterApi>,
    known: readonly (readonly [string, string | null])[],
  ) {
    this.#told = new Map(known.map(([id, stamp]) => [id, { stamp }]));
  }

  want(ids: readonly string[]): void {
    for (const id of ids) this.#wanted.add(id);
  }

  /** Returns whether it has found more minions to be gone. */
  async sendChanges(): Promise<boolean> {
    const { db } = this.store;
    const changes = await rosterChanges(db, this.#seq);
    if (changes.ids?.length === 0 && this.#wanted.size === 0) return false;
    // If this breaks off, the next call compares every row.
    this.#seq = undefined;
    const ids = changes.ids && [...new Set([...changes.ids, ...this.#wanted])];
    for (const id of this.#wanted) this.#told.set(id, { stamp: null });
    this.#wanted.clear();

    const conflicts = new Map((await listConflicts(db)).map(({ minion, reason }) => [minion, reason]));
    const rows = new Map(
      (await readRoster(db, ids)).map((row) => [row.id, { ...row, conflict: conflicts.get(row.id) ?? null }]),
    );
    const changed = [...rows.values()].filter((row) => this.#told.get(row.id)?.row !== JSON.stringify(row));
    const bytesOf = ({ data }: RosterEntry) => (data?.grains?.length ?? 0) + (data?.pillar?.length ?? 0);
    for await (const entries of inBatches(this.#entriesOf(changed), bytesOf)) {
      this.want(await this.request('syndic.roster', entries));
      for (const { id, stamp } of entries) this.#told.set(id, { row: JSON.stringify(rows.get(id)), stamp });
    }
    for (const id of rows.keys()) this.#gone.delete(id);
    const gone = (ids ?? [...this.#told.keys()]).filter(
      (id) => this.#told.has(id) && !rows.has(id) && !this.#gone.has(id),
    );
    for (const id of gone) this.#gone.add(id);
    this.#seq = changes.seq;
    return gone.length > 0;
  }

  /** Call it once the last answers and events of those minions have been sent. */
  async sendRemovals(): Promise<void> {
    for await (const ids of inBatches([...this.#gone])) {
      await this.request('syndic.forget', ids);
      for (const id of ids) for (const known of [this.#told, this.#gone]) known.delete(id);
    }
  }

  async *#entriesOf(rows: readonly Row[]): AsyncGenerator<RosterEntry> {
    const bounded = (bytes: Uint8Array | null) => (bytes && bytes.length <= MAX_RELAYED_DATA_BYTES ? bytes : null);
    const since = (at: number) => Math.max(0, Math.round(this.store.now() - at));
    for (const chunk of inChunks(rows, DATA_ROWS)) {
      const stale = chunk.flatMap(({ id, data_stamp }) =>
        this.#told.get(id)?.stamp === (data_stamp ?? UNSTAMPED) ? [] : [id],
      );
      const stored = stale.length > 0 ? await stampedData(this.store.db, stale) : [];
      for (const row of chunk) {
        const data = stored.find(({ id }) => id === row.id);
        yield {
          id: row.id,
          fingerprint: row.fingerprint ?? '',
          away:
            row.left_at === null
              ? null
              : { ms: since(row.left_at), reason: (row.left_reason ?? '').slice(0, MAX_REASON_LENGTH) },
          lastSeenMs: row.last_seen === null ? null : since(row.last_seen),
          address: row.address,
          version: row.version,
          conflict: row.conflict,
          stamp: (data ?? row).data_stamp ?? UNSTAMPED,
          data: data && { grains: bounded(data.grains), pillar: bounded(data.pillar) },
        };
      }
    }
  }
}
