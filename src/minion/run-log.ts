// The checkpoints of one job: a file in the journal that only grows. Each commit is a length, a CRC-32 and its notes.
import { appendFileSync, closeSync, fdatasyncSync, openSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Checkpoints } from '../contract/checkpoints.ts';
import { asList, type Value } from '../lang/values.ts';
import { decodeValue, encodeValue } from '../link/codec.ts';
import { syncFolder } from '../system/atomic.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';

const HEADER_BYTES = 8;
const TOUCH_MS = 30_000;

export interface RunLogOptions {
  readonly log: Logger;
  readonly isResumed: boolean;
  readonly refusal: string | undefined;
  daemon(): string;
  onCommit(count: number): void;
  endProcessesSince(count: number): Promise<void>;
}

export class RunLog implements Checkpoints {
  count = 0;
  isResumable = true;
  readonly isResumed: boolean;
  refusal: string | undefined;
  readonly endProcessesSince: Checkpoints['endProcessesSince'];
  readonly #earlier: Value[][] = [];
  #pending: (readonly [kind: string, read: () => Value])[] = [];

  constructor(
    private readonly file: string,
    private readonly options: RunLogOptions,
  ) {
    const { commits, isWhole } = readCommits(readFileSync(file));
    for (const commit of commits) for (const note of asList(decodeValue(commit))) this.#earlier.push(asList(note));
    this.count = commits.length;
    this.isResumed = options.isResumed;
    options.onCommit(this.count);
    this.endProcessesSince = options.endProcessesSince;
    // What is missing may be the note that a command was started.
    this.refusal = isWhole ? options.refusal : 'its checkpoints are damaged';
    // The file's time tells the daemon how long ago the job was last alive.
    setInterval(() => this.#touch(), TOUCH_MS).unref();
  }

  get daemon(): string {
    return this.options.daemon();
  }

  earlier(kind: string): Value[] {
    return this.#earlier.flatMap(([each, note = null]) => (each === kind ? [note] : []));
  }

  note(kind: string, read: () => Value): void {
    if (this.isResumable) this.#pending.push([kind, read]);
  }

  commit(): void {
    if (!this.isResumable) return;
    try {
      const notes = this.#pending.splice(0).map(([kind, read]) => [kind, read()]);
      appendSynced(this.file, frame(encodeValue(notes)));
      this.options.onCommit(++this.count);
    } catch (error) {
      // The run may be the very one that frees the disk, so it goes on. Resuming from stale notes would repeat steps.
      rmSync(this.file, { force: true });
      syncFolder(dirname(this.file));
      this.isResumable = false;
      this.options.log.warning(`A checkpoint failed, so this run cannot resume after a crash: ${messageOf(error)}`);
    }
  }

  #touch(): void {
    try {
      utimesSync(this.file, new Date(), new Date());
    } catch {
      // It has been abandoned.
    }
  }
}

function frame(payload: Uint8Array): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(crc32(payload), header.writeUInt32BE(payload.length));
  return Buffer.concat([header, payload]);
}

function readCommits(bytes: Buffer): { commits: Buffer[]; isWhole: boolean } {
  const commits: Buffer[] = [];
  let rest = bytes;
  while (rest.length > HEADER_BYTES) {
    const length = rest.readUInt32BE(0);
    const payload = rest.subarray(HEADER_BYTES, HEADER_BYTES + length);
    if (length === 0 || payload.length < length || crc32(payload) !== rest.readUInt32BE(4)) break;
    commits.push(payload);
    rest = rest.subarray(HEADER_BYTES + length);
  }
  return { commits, isWhole: rest.length === 0 };
}

function appendSynced(file: string, bytes: Buffer): void {
  const descriptor = openSync(file, 'a', 0o600);
  try {
    appendFileSync(descriptor, bytes);
    fdatasyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
