// The minion's durable record of its jobs: what lets it never start one twice and never lose a result.
//
//   identity          random; a master that sees another one knows that this record is gone
//   JID.job           synced before the job starts
//   JID.run           the checkpoints of a job that can resume; see run-log.ts
//   JID.cancel        someone asked for the job to be stopped; JID.deadline and JID.stall are for its limits
//   JID.answer        synced by the worker, and kept until the master has committed it
//   JID.STARTBY.done  empty; all that is left after that, until the job could no longer be started
import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { decodeMessage, encodeMessage } from '../link/codec.ts';
import { type Answer, answerSchema, bytesUpTo } from '../link/job.ts';
import { MAX_JOB_BYTES } from '../link/limits.ts';
import { syncFolder, writeAtomically } from '../system/atomic.ts';

const FORMAT = 1;

const entrySchema = z.object({
  startBy: z.number(),
  spec: bytesUpTo(MAX_JOB_BYTES),
  worker: z.object({ pid: z.int(), birth: z.string() }),
  resumes: z._default(z.int(), 0),
  startedAt: z.optional(z.number()),
  /** For a job that the minion began itself: whether the master is to hear of it. */
  own: z.optional(z.enum(['recorded', 'unrecorded'])),
});
export type JournalEntry = z.output<typeof entrySchema>;

const STOP_REASONS = ['cancel', 'deadline', 'stall'] as const;
export type StopReason = (typeof STOP_REASONS)[number];
/** What goes with a job's entry. */
const COMPANIONS = ['answer', 'run', ...STOP_REASONS];
const ABANDONED_DRAFT_MS = 3_600_000;

export class Journal {
  readonly #folder: string;

  constructor(dataFolder: string) {
    this.#folder = join(dataFolder, 'journal');
  }

  /** For the daemon, once: makes the journal if need be, finishes what a crash cut short, and returns its identity. */
  open(): string {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    chmodSync(this.#folder, 0o700);
    for (const name of this.#names()) {
      const path = this.#path(name);
      const [jid, kind] = [name.slice(0, 20), name.slice(21)];
      const isOrphan = COMPANIONS.includes(kind) && !existsSync(this.#path(`${jid}.job`));
      const changedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
      if (isOrphan || (name.startsWith('.') && Date.now() - changedAt > ABANDONED_DRAFT_MS))
        rmSync(path, { force: true });
      else if (name.endsWith('.done')) truncateSync(path);
    }
    const file = this.#path('identity');
    let identity = existsSync(file) ? readFileSync(file, 'utf8') : '';
    if (!/^[0-9a-f-]{36}$/.test(identity)) {
      writeAtomically(file, (identity = randomUUID()), { mode: 0o600, durable: true });
      syncFolder(join(this.#folder, '..'));
    }
    return identity;
  }

  /** The jobs that were started and whose answers the master has not committed. */
  openJids(): string[] {
    return this.#names().flatMap((name) => /^(\d{20})\.job$/.exec(name)?.[1] ?? []);
  }

  /** Each job that is over, with its start-by time. */
  doneJobs(): Map<string, number> {
    const matches = this.#names().flatMap((name) => (/^\d{20}\.\d+\.done$/.test(name) ? [name.split('.')] : []));
    return new Map(matches.map(([jid = '', startBy]) => [jid, Number(startBy)]));
  }

  begin(jid: string, entry: JournalEntry, { isResumable = false } = {}): void {
    if (isResumable) writeFileSync(this.runLogFile(jid), '', { mode: 0o600 });
    this.#write(`${jid}.job`, entry);
  }

  entry(jid: string): JournalEntry | undefined {
    return this.#read(`${jid}.job`, entrySchema);
  }

  runLogFile(jid: string): string {
    return this.#path(`${jid}.run`);
  }

  /** When a job that can resume last showed that it was alive. Undefined if it cannot. */
  resumableSince(jid: string): number | undefined {
    return statSync(this.runLogFile(jid), { throwIfNoEntry: false })?.mtimeMs;
  }

  saveAnswer(jid: string, answer: Answer): void {
    this.#write(`${jid}.answer`, answer);
  }

  answer(jid: string): Answer | undefined {
    return this.#read(`${jid}.answer`, answerSchema);
  }

  /** Undefined if there is no answer yet. */
  answerBytes(jid: string): number | undefined {
    return statSync(this.#path(`${jid}.answer`), { throwIfNoEntry: false })?.size;
  }

  /** The file is empty, so that this works on a full disk. */
  markStopped(jid: string, reason: StopReason): void {
    writeFileSync(this.#path(`${jid}.${reason}`), '', { mode: 0o600 });
  }

  stopReason(jid: string): StopReason | undefined {
    return STOP_REASONS.find((reason) => existsSync(this.#path(`${jid}.${reason}`)));
  }

  /** Deletes a job's content and keeps its id. The master has the answer by now, so none of this needs a sync. */
  markDone(jid: string, startBy: number): void {
    const marker = this.#doneMarker(jid, startBy);
    renameSync(this.#path(`${jid}.job`), marker);
    truncateSync(marker);
    for (const kind of COMPANIONS) rmSync(this.#path(`${jid}.${kind}`), { force: true });
  }

  forget(jid: string, startBy: number): void {
    rmSync(this.#doneMarker(jid, startBy), { force: true });
  }

  #doneMarker(jid: string, startBy: number): string {
    return this.#path(`${jid}.${Math.ceil(startBy)}.done`);
  }

  #path(name: string): string {
    return join(this.#folder, name);
  }

  #names(): string[] {
    return existsSync(this.#folder) ? readdirSync(this.#folder) : [];
  }

  #write(name: string, record: object): void {
    writeAtomically(this.#path(name), encodeMessage({ format: FORMAT, ...record }), { mode: 0o600, durable: true });
  }

  /** A record that is missing or damaged reads as absent; its file name still shows that the job was started. */
  #read<Schema extends z.ZodMiniType>(name: string, schema: Schema): z.output<Schema> | undefined {
    try {
      return schema.safeParse(decodeMessage(readFileSync(this.#path(name)))).data;
    } catch {
      return undefined;
    }
  }
}
