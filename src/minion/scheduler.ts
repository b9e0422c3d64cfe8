// Starts the entries of the minion's schedule when they are due.
import { steadyNow } from '../link/heartbeat.ts';
import type { JobSpec } from '../link/job.ts';
import { dueAfter, type Entry, readEntry, readSchedule } from '../schedule/entries.ts';
import type { LocalEntries } from '../schedule/local-entries.ts';
import { BrineError } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';

export interface SchedulerParts {
  readonly log: Logger;
  begin(call: Pick<JobSpec, 'fun' | 'arg'> & Partial<JobSpec>, isRecorded: boolean): string;
  countScheduled(name: string): number;
}

const CLOCK_JUMP_MS = 60_000;

function start({ begin }: SchedulerParts, { name, fun, arg, metadata, returners, isRecorded }: Entry): string {
  return begin({ fun, arg, metadata, returners, schedule: name, user: 'Schedule' }, isRecorded);
}

/** Whether or not it is due or enabled. */
export function startNow(parts: SchedulerParts, entries: LocalEntries, name: string): string {
  const given = entries.all().get(name);
  if (given === undefined) throw new BrineError('argument.invalid', `there is no scheduled job '${name}'`);
  return start(parts, readEntry(name, given));
}

export class Scheduler {
  #planned = new Map<string, { entry: Entry; dueAt: number | undefined }>();
  #clockOffset = Date.now() - steadyNow();

  constructor(private readonly parts: SchedulerParts) {}

  /** An entry whose timing has not changed keeps its time. */
  update(entries: LocalEntries): void {
    const wanted = readSchedule(
      entries.all(),
      (message) => this.parts.log.error(message),
      (name) => entries.placeOf(name),
    );
    this.#planned = new Map(
      wanted.map((entry) => {
        const known = this.#planned.get(entry.name);
        const dueAt =
          known?.entry.timing === entry.timing ? known.dueAt : dueAfter(entry, Date.now(), { isStart: true });
        return [entry.name, { entry, dueAt }];
      }),
    );
  }

  tick(): void {
    const now = Date.now();
    // When the clock is set back, the times that were planned would otherwise be that much further away.
    const wasSetBack = now - steadyNow() < this.#clockOffset - CLOCK_JUMP_MS;
    this.#clockOffset = now - steadyNow();
    for (const planned of this.#planned.values()) {
      const { entry, dueAt = Infinity } = planned;
      // Counting from when it was due keeps an interval from drifting. What a long pause has missed is not made up.
      if (wasSetBack || dueAt <= now) planned.dueAt = dueAfter(entry, wasSetBack || now - dueAt > 1000 ? now : dueAt);
      if (dueAt > now || !entry.allows(now)) continue;
      if (this.parts.countScheduled(entry.name) < entry.maxRunning) start(this.parts, entry);
      else this.parts.log.info(`The scheduled job '${entry.name}' is skipped: it has reached its maxrunning`);
    }
  }
}
