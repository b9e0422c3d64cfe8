// Polls the minion's beacons, and sends what they report as events.
import type { Context } from '../contract/context.ts';
import { type Place, syncedAt } from '../extensions/folders.ts';
import { repr, str } from '../lang/repr.ts';
import { Dict } from '../lang/values.ts';
import type { Beacon } from '../modules/beacons/beacon.ts';
import { type BeaconEntry, readBeacon } from '../modules/beacons/kinds.ts';
import { ALL, type LocalEntries } from '../schedule/local-entries.ts';
import { hasRunSince } from '../state/lock.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';

export interface BeaconParts {
  readonly config: Place;
  readonly log: Logger;
  context(): Context;
  onReport(tag: string, data: Dict): void;
}

interface Watched extends BeaconEntry {
  readonly written: string;
  readonly beacon: Beacon;
  dueAt: number;
  complaint?: string | undefined;
}

/** A file's change reaches the daemon a little after the run that made it may have ended. */
const RUN_AFTERMATH_MS = 250;

export class BeaconLoop {
  readonly #watched = new Map<string, Watched>();
  /** What to read again after a sync, which may bring the beacon that was left out. */
  #incomplete: { entries: LocalEntries; syncedAt: number | undefined } | undefined;

  constructor(private readonly parts: BeaconParts) {}

  /** A beacon whose configuration has not changed keeps what it remembers. */
  update(entries: LocalEntries): void {
    this.#incomplete = undefined;
    const all = entries.all();
    const wanted = new Map(
      all.get(ALL) === false
        ? []
        : [...all].flatMap(([name, given]) => (name === ALL ? [] : [[str(name), given] as const])),
    );
    for (const [name, { written, beacon }] of this.#watched) {
      if (wanted.has(name) && repr(wanted.get(name)!) === written) continue;
      beacon.stop?.();
      this.#watched.delete(name);
    }
    for (const [name, given] of wanted) {
      if (this.#watched.has(name)) continue;
      try {
        const entry = readBeacon(name, given, this.parts.config);
        const beacon = entry.isEnabled && entry.start(() => this.#isMuted(entry));
        if (beacon) this.#watched.set(name, { ...entry, beacon, written: repr(given), dueAt: 0 });
      } catch (error) {
        this.#incomplete = { entries, syncedAt: syncedAt(this.parts.config) };
        this.parts.log.error(`${entries.placeOf(name)}the beacon '${name}' is left out: ${messageOf(error)}`);
      }
    }
  }

  tick(): void {
    if (this.#incomplete && this.#incomplete.syncedAt !== syncedAt(this.parts.config))
      this.update(this.#incomplete.entries);
    for (const [name, watched] of this.#watched) if (performance.now() >= watched.dueAt) void this.#poll(name, watched);
  }

  #isMuted({ pausesForRuns }: BeaconEntry): boolean {
    return pausesForRuns && hasRunSince(this.parts.context(), Date.now() - RUN_AFTERMATH_MS);
  }

  /** One that is slow holds up only itself. */
  async #poll(name: string, watched: Watched): Promise<void> {
    const [context, began] = [this.parts.context(), performance.now()];
    watched.dueAt = Infinity;
    try {
      const isMuted = this.#isMuted(watched);
      for (const report of isMuted ? [] : await watched.beacon.poll(context)) {
        // A file's name can hold anything, and a tag cannot.
        const suffix = str(report.get('tag') ?? '').replace(/\p{C}/gu, '?');
        const data = new Dict([...report].filter(([key]) => key !== 'tag'));
        const tag = `salt/beacon/${context.id}/${name}/${suffix}`.slice(0, 1000);
        this.parts.onReport(tag, new Dict(data).set('id', context.id));
        await context.host.sendEvent(tag, data);
      }
      watched.complaint = undefined;
      if (watched.runsOnce && !isMuted) return watched.beacon.stop?.();
    } catch (error) {
      if (watched.complaint !== messageOf(error))
        this.parts.log.error(`The beacon '${name}' failed: ${messageOf(error)}`);
      watched.complaint = messageOf(error);
    }
    // Less a little, so that it is not always just too early for a tick.
    watched.dueAt = began + watched.intervalMs - 50;
  }
}
