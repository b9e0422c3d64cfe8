// What a minion does of its own accord: its schedule, its beacons, its reactor, the mine and `startup_states`.
import { statSync } from 'node:fs';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { joinArguments } from '../lang/arguments.ts';
import { dict, isTruthy, type Value } from '../lang/values.ts';
import type { LocalEntries } from '../schedule/local-entries.ts';
import { type EntryKind, type EntrySources, localEntriesFile } from '../schedule/local-file.ts';
import { messageOf } from '../system/failure.ts';
import type { Track } from '../system/stalls.ts';
import { timerMs } from '../system/timers.ts';
import type { BeaconParts } from './beacon-loop.ts';
import type { MinionData } from './context.ts';
import { ownReactor } from './reactor.ts';
import type { SchedulerParts } from './scheduler.ts';

export interface RoutineParts extends SchedulerParts, BeaconParts {
  readonly config: Config;
  readonly data: MinionData;
  readonly track: Track;
}

interface Routine {
  update(entries: LocalEntries): void | Promise<void>;
  tick(): void;
}

const TICK_MS = 250;
/** A minion with no schedule and no beacons only looks whether it has been given some. */
const IDLE_TICK_MS = 1000;

export class Routines {
  readonly #sources: EntrySources;
  readonly #running = new Map<EntryKind, Routine>();
  /** What each kind was last read from. */
  readonly #seen = new Map<EntryKind, { changedAt: number | undefined; fromPillar: Value | undefined }>();
  #timer: NodeJS.Timeout | undefined;
  #mineTimer: NodeJS.Timeout | undefined;
  #isStopped = false;
  /** Takes an event that was raised on this minion. */
  readonly react: (tag: string, data: Value) => void;

  constructor(private readonly parts: RoutineParts) {
    this.react = ownReactor(parts);
    this.#sources = { ...parts.config, pillar: parts.data.pillar };
  }

  async tick(): Promise<void> {
    for (const kind of ['schedule', 'beacons'] as const) {
      try {
        await this.parts.track(`keeping its ${kind}`, async () => {
          await this.#update(kind);
          this.#running.get(kind)?.tick();
        });
      } catch (error) {
        this.parts.log.error(`The minion failed in keeping its ${kind}: ${messageOf(error)}`);
      }
    }
    if (!this.#isStopped)
      this.#timer = setTimeout(() => void this.tick(), this.#running.size > 0 ? TICK_MS : IDLE_TICK_MS);
  }

  /** Once for each start of the daemon, when it first has its pillar. */
  onReady(): void {
    const { config, begin } = this.parts;
    const { opts } = config;
    const kind = setting(opts, 'startup_states');
    const names = { sls: [setting(opts, 'sls_list')], top: [setting(opts, 'top_file')], highstate: [] };
    // It waits for a run that is resuming, and for one that the start event has caused.
    if (kind)
      begin({ fun: `state.${kind}`, arg: joinArguments(names[kind], dict({ queue: true })), user: 'Startup' }, true);
    this.#updateMine();
    this.#mineTimer = setInterval(
      () => this.#updateMine(),
      timerMs(Math.max(1000, setting(opts, 'mine_interval') * 60_000)),
    );
  }

  async startScheduled(name: string): Promise<string> {
    return (await import('./scheduler.ts')).startNow(this.parts, await this.#entries('schedule'), name);
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    clearInterval(this.#mineTimer);
  }

  #updateMine(): void {
    const { config, data, begin } = this.parts;
    const hasFunctions = [config.opts, data.grains, data.pillar].some((source) =>
      isTruthy(source.get('mine_functions')),
    );
    if (hasFunctions && setting(config.opts, 'mine_enabled'))
      begin({ fun: 'mine.update', arg: [], user: 'Schedule' }, setting(config.opts, 'mine_return_job'));
  }

  async #entries(kind: EntryKind): Promise<LocalEntries> {
    return new (await import('../schedule/local-entries.ts')).LocalEntries(kind, this.#sources);
  }

  async #update(kind: EntryKind): Promise<void> {
    const { opts, pillar } = this.#sources;
    const changedAt = statSync(localEntriesFile(kind, this.#sources), { throwIfNoEntry: false })?.ctimeMs;
    const [seen, fromPillar] = [this.#seen.get(kind), pillar.get(kind)];
    // Pillar that has errors is incomplete, which is no reason to stop what it had started.
    if (seen && seen.changedAt === changedAt && (seen.fromPillar === fromPillar || pillar.has('_errors'))) return;
    this.#seen.set(kind, { changedAt, fromPillar });
    if (!this.#running.has(kind)) {
      if (changedAt === undefined && !isTruthy(fromPillar) && setting(opts, kind).size === 0) return;
      const Kind =
        kind === 'schedule'
          ? (await import('./scheduler.ts')).Scheduler
          : (await import('./beacon-loop.ts')).BeaconLoop;
      this.#running.set(kind, new Kind(this.parts));
    }
    await this.#running.get(kind)!.update(await this.#entries(kind));
  }
}
