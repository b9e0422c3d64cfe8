// Starts programs from argument lists, and collects a bounded amount of their output.
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { channel } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import { shellQuote } from '../lang/shlex.ts';
import { BrineError, errorCode, messageOf } from './failure.ts';
import { openInput, openPipe, type Pipe } from './pipes.ts';
import { signalTree } from './processes.ts';
import { MAX_TIMER_MS } from './timers.ts';
import { which } from './which.ts';

export { shellQuote, which };

export interface Identity {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly groups: readonly number[];
}

export interface ProgramOptions {
  readonly cwd?: string | undefined;
  /** The whole environment: normally `context.environment`. */
  readonly env?: Record<string, string | undefined> | undefined;
  readonly input?: string | Uint8Array | undefined;
  /** After this long the program and its descendants are ended. */
  readonly timeoutMs?: number | undefined;
  /** Sends both streams to `stdout`, in the order written. */
  readonly mergeStderr?: boolean | undefined;
  readonly umask?: number | undefined;
  readonly identity?: Identity | undefined;
  readonly maxOutputBytes?: number | undefined;
  /** Hears both streams as they are written. */
  readonly onOutput?: ((chunk: Buffer) => void) | undefined;
}

export interface ProgramResult {
  readonly pid: number;
  /** The exit status, or minus the number of the signal that ended it. */
  readonly status: number;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
  readonly timedOut: boolean;
}

/** Says that some program has printed something, and not what: that may be a secret. */
export const programOutput = channel('brine:program-output');

/** Per stream. The rest is read and dropped, and a last line says how much. */
export const MAX_OUTPUT_BYTES = 16 << 20;
/** How long output is awaited from background children after the program itself has exited. */
const LINGER_MS = 5000;
/** Marks the processes of a program that has a timeout, so that those whose parent has ended are still found. */
const TIMED_MARKER = 'BRINE_COMMAND';

/** Throws `cmd.not_started` if it cannot start. A non-zero status is a result, not an error. */
export async function runProgram(argv: readonly string[], options: ProgramOptions = {}): Promise<ProgramResult> {
  const outPipe = openPipe();
  const errPipe = options.mergeStderr ? undefined : openPipe();
  const limit = options.maxOutputBytes ?? MAX_OUTPUT_BYTES;
  const [stdout, stderr] = [new Output(limit, outPipe, options.onOutput), new Output(limit, errPipe, options.onOutput)];
  const timers: NodeJS.Timeout[] = [];
  let timedOut = false;
  const mark = `${process.pid}.${process.hrtime.bigint()}`;
  const env = options.timeoutMs === undefined ? options.env : { ...(options.env ?? process.env), [TIMED_MARKER]: mark };
  try {
    const writers = [outPipe?.writer ?? 'pipe', (options.mergeStderr ? outPipe : errPipe)?.writer ?? 'pipe'] as const;
    const child = await start(argv, { ...options, env }, writers, false).finally(() => {
      for (const pipe of [outPipe, errPipe]) if (pipe) closeSync(pipe.writer);
    });
    const pid = child.pid!;
    if (child.stdout) stdout.collect(child.stdout);
    if (child.stderr) (options.mergeStderr ? stdout : stderr).collect(child.stderr);
    if (options.timeoutMs !== undefined && options.timeoutMs <= MAX_TIMER_MS) {
      const end = () => {
        timedOut = true;
        signalTree({ root: pid, assignment: `${TIMED_MARKER}=${mark}` }, 'SIGKILL');
      };
      timers.push(setTimeout(end, options.timeoutMs));
    }
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    timers.forEach(clearTimeout);
    const lingered = new Promise((resolve) => timers.push(setTimeout(resolve, timedOut ? 200 : LINGER_MS)));
    await Promise.race([Promise.all([stdout.ended(), stderr.ended()]), lingered]);
    return {
      pid,
      status: code ?? -constants.signals[signal],
      stdout: stdout.bytes(),
      stderr: stderr.bytes(),
      timedOut,
    };
  } finally {
    timers.forEach(clearTimeout);
    stdout.release();
    stderr.release();
  }
}

/** Starts a program in a session of its own, with no output, and returns its process id. */
export async function startInBackground(argv: readonly string[], options: ProgramOptions = {}): Promise<number> {
  const child = await start(argv, options, ['ignore', 'ignore'], true);
  child.unref();
  return child.pid!;
}

/** The output of a quick system query, or undefined if the program is missing or fails. It blocks the thread. */
export function queryProgram(
  [program, ...args]: readonly [string, ...string[]],
  timeoutMs = 30_000,
): string | undefined {
  const path = which(program);
  if (!path) return undefined;
  const env = { ...process.env, LC_ALL: 'C' };
  const { status, stdout } = spawnSync(path, args, {
    encoding: 'utf8',
    env,
    timeout: timeoutMs,
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  return status === 0 ? stdout : undefined;
}

type Writer = number | 'pipe' | 'ignore';

async function start(
  argv: readonly string[],
  options: ProgramOptions,
  writers: readonly [Writer, Writer],
  detached: boolean,
): Promise<ChildProcess> {
  const input = options.input === undefined ? 'ignore' : openInput(options.input);
  try {
    const masked =
      options.umask === undefined
        ? argv
        : ['/bin/sh', '-c', `umask ${options.umask.toString(8)}; exec "$@"`, 'sh', ...argv];
    const { command, ...owner } = asIdentity(masked, options.identity);
    const { cwd, env } = options;
    const child = spawn(command[0] ?? '', command.slice(1), {
      cwd,
      env,
      detached,
      stdio: [input, ...writers],
      ...owner,
    });
    await once(child, 'spawn');
    return child;
  } catch (error) {
    const reason = errorCode(error) === 'ENOENT' ? 'there is no such program' : messageOf(error);
    throw new BrineError('cmd.not_started', `cannot start '${argv[0] ?? ''}': ${reason}`, { cause: error });
  } finally {
    if (input !== 'ignore') closeSync(input);
  }
}

/** Node can set a child's user and group but drops its other groups, so those need a helper program. */
function asIdentity(
  argv: readonly string[],
  identity?: Identity,
): { command: readonly string[]; uid?: number; gid?: number } {
  if (!identity) return { command: argv };
  const { name, uid, gid, groups } = identity;
  if (uid !== 0 && uid === process.getuid?.() && gid === process.getgid?.()) return { command: argv };
  if (groups.every((group) => group === gid)) return { command: argv, uid, gid };
  // BusyBox has a setpriv without these options, and no runuser.
  const setpriv = which('runuser') && which('setpriv');
  if (setpriv)
    return { command: [setpriv, `--reuid=${uid}`, `--regid=${gid}`, `--groups=${groups.join(',')}`, '--', ...argv] };
  return {
    command: [which('su') ?? 'su', '-m', '-s', '/bin/sh', name, '-c', `exec ${argv.map(shellQuote).join(' ')}`],
  };
}

class Output {
  readonly #chunks: Buffer[] = [];
  readonly #open = new Map<Readable, Promise<unknown>>();
  #size = 0;

  constructor(
    private readonly limit: number,
    pipe: Pipe | undefined,
    private readonly onOutput: ProgramOptions['onOutput'],
  ) {
    if (pipe) this.collect(new Socket({ fd: pipe.reader, readable: true, writable: false }));
  }

  collect(stream: Readable): void {
    stream.on('data', (chunk: Buffer) => {
      if (this.#size < this.limit) this.#chunks.push(chunk.subarray(0, this.limit - this.#size));
      this.#size += chunk.length;
      this.onOutput?.(chunk);
      programOutput.publish(null);
    });
    const ended = new Promise((resolve) => stream.on('end', resolve).on('error', resolve));
    this.#open.set(
      stream,
      ended.then(() => this.#open.delete(stream)),
    );
  }

  ended(): Promise<unknown> {
    return Promise.all(this.#open.values());
  }

  bytes(): Buffer {
    const note = this.#size > this.limit ? `\n[${this.#size - this.limit} more bytes of output were dropped]` : '';
    return Buffer.concat([...this.#chunks, Buffer.from(note)]);
  }

  /** A background child that still holds the pipe would die at its next write, so `cat` takes over the reading. */
  release(): void {
    for (const stream of this.#open.keys()) {
      if (!stream.destroyed) {
        spawn(which('cat') ?? 'cat', { cwd: '/', detached: true, stdio: [stream, 'ignore', 'ignore'] })
          .on('error', () => {})
          .unref();
      }
      stream.destroy();
    }
  }
}
