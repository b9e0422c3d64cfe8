// One python3 child. It does one thing at a time, but what that calls in Brine may call it again.
import { AsyncLocalStorage } from 'node:async_hooks';
import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { fileURLToPath } from 'node:url';
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { str } from '../../lang/repr.ts';
import { asList, type Value } from '../../lang/values.ts';
import { BrineError, errorCode, type FailureCode, failureCodeOf, messageOf } from '../../system/failure.ts';
import { LOG_LEVELS } from '../../system/log.ts';
import { signalTree } from '../../system/processes.ts';
import { programOutput } from '../../system/programs.ts';
import { EXTENSION_KINDS, foldersOf, shownPath } from '../folders.ts';
import { knownCode, type Limit, logPrinted, startLimit } from '../unit.ts';
import { answer } from './answers.ts';
import { Scope } from './scope.ts';
import { BOOT, pythonSources } from './sources.ts';
import { dumpLine, field, Lines, loadLine } from './wire.ts';

export interface Request {
  /** A function of python/_brine/requests.py. */
  readonly what: 'describe' | 'call' | 'script';
  readonly args: Value[];
  readonly limit: Limit;
  /** Errors name this place where Python names no better one. */
  readonly file: string;
  readonly line?: number;
}

export interface Reply {
  readonly value: Value;
  /** `__context__['retcode']`. */
  readonly retcode: Value;
}

interface Question {
  readonly what: string;
  readonly args: Value[];
  readonly number: Value;
}

interface Frame {
  /** What Python asks for belongs to this call, and not to the one that started the process. */
  readonly inCall: (work: () => void) => void;
  readonly context: Context;
  readonly request: Request;
  /** The question to which Python is waiting for Brine's answer. */
  question?: Question | undefined;
  /** Settles when the call that was last nested in this one has ended. */
  nested?: Promise<unknown>;
  settle(outcome: Reply | BrineError): void;
}

const MAX_MESSAGE_BYTES = 256 << 20;
/** How long a process gets to write its stack, or its last words to arrive. */
const LAST_WORDS_MS = 300;

const answering = new AsyncLocalStorage<Question>();

export class PythonProcess {
  readonly #child: ChildProcess;
  readonly #messages: Socket;
  readonly #frames: Frame[] = [];
  readonly #scope = new Scope();
  #stacks = '';
  #printed = '';
  #isRetired = false;
  isOver = false;

  constructor(private readonly first: Context) {
    makeCacheFolder(first);
    const python = setting(first.opts, 'extension_python');
    const child = (this.#child = spawn(python, ['-B', '-u', '-c', BOOT], {
      env: first.environment,
      stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
    }));
    const [, stdout, stderr, messages, stacks] = child.stdio as unknown as [null, Socket, Socket, Socket, Socket];
    this.#messages = messages;
    for (const stream of [stdout, stderr, messages, stacks]) stream.on('error', () => {}).unref();
    for (const stream of [stdout, stderr]) stream.on('data', (chunk: Buffer) => this.#onPrinted(chunk));
    stacks.on('data', (chunk: Buffer) => (this.#stacks = (this.#stacks + chunk.toString()).slice(0, 1 << 16)));
    const lines = new Lines();
    messages.on('data', (chunk: Buffer) => {
      try {
        for (const line of lines.add(chunk)) this.#onMessage(asList(loadLine(line)));
        if (lines.size > MAX_MESSAGE_BYTES) this.#end('limit.exceeded', 'it returned more than 256 MiB');
      } catch (error) {
        this.#end('extension.crashed', `Python sent what is not a message: ${messageOf(error)}`);
      }
    });
    child.on('error', (error) => {
      const reason = errorCode(error) === 'ENOENT' ? 'is not installed' : `cannot be started: ${error.message}`;
      this.#end('extension.no_python', `it needs ${python}, which ${reason}`);
    });
    child.on('exit', (status, signal) => {
      this.isOver = true;
      const how = signal ? `by ${signal}` : `with status ${status}`;
      const lastWords = () => (signal || !this.#printed ? '' : `: ${this.#printed.trim().split('\n').at(-1)}`);
      if (this.#frames.length > 0)
        setTimeout(() => this.#end('extension.crashed', `Python ended ${how}${lastWords()}`), LAST_WORDS_MS);
    });
    messages.write(`${JSON.stringify(pythonSources(bridgeCommand()))}\n`);
  }

  get isIdle(): boolean {
    return !this.isOver && this.#frames.length === 0;
  }

  /** Whether it is waiting for the very work that now wants to call it. */
  get awaitsCaller(): boolean {
    const question = answering.getStore();
    return !this.isOver && question !== undefined && question === this.#frames.at(-1)?.question;
  }

  request(context: Context, request: Request): Promise<Reply> {
    const outer = this.#frames.at(-1);
    const reply = new Promise<Reply>((resolve, reject) => {
      const line = dumpLine(['call', this.#scope.changes(context), request.what, request.args, Scope.isTest(context)]);
      const stopLimit = startLimit(context, request.limit, (reason) => this.#giveUp(reason));
      const frame: Frame = {
        inCall: AsyncLocalStorage.snapshot(),
        context,
        request,
        settle: (outcome) => {
          stopLimit();
          if (outcome instanceof BrineError) reject(outcome);
          else resolve(outcome);
        },
      };
      this.#frames.push(frame);
      this.#printed = '';
      this.#child.ref();
      this.#messages.write(line);
    });
    if (outer) outer.nested = reply.catch(() => {});
    return reply;
  }

  /** It ends once it is idle. */
  retire(): void {
    this.#isRetired = true;
    if (this.#frames.length > 0) return;
    this.isOver = true;
    this.#messages.destroy();
  }

  #onPrinted(chunk: Buffer): void {
    this.#printed = (this.#printed + chunk.toString()).slice(-500);
    logPrinted(this.first, chunk);
    programOutput.publish(null);
  }

  #onMessage([kind, first = null, second = null, third = null]: Value[]): void {
    const frame = this.#frames.at(-1);
    if (kind === 'log') return this.first.log.log(LOG_LEVELS.find((level) => level === first) ?? 'info', str(second));
    if (!frame) throw new Error('no call is under way');
    if (kind === 'ask') {
      const question = (frame.question = { what: str(first), args: asList(second), number: third });
      return frame.inCall(() => void answering.run(question, () => this.#answer(frame, question)));
    }
    if (kind === 'withdraw') return this.#withdraw(frame, first);
    this.#frames.pop();
    frame.question = undefined;
    if (this.#frames.length === 0) this.#child.unref();
    if (this.#isRetired) this.retire();
    if (kind === 'done') return frame.settle({ value: first, retcode: second });
    const places = asList(field(first, 'frames')).map((place) => asList(place).map(str));
    frame.settle(
      failureAt(frame, places, knownCode(field(first, 'code'), 'extension.failed'), str(field(first, 'message'))),
    );
  }

  /** A signal handler has interrupted Python's wait. The work goes on, and its answer is dropped. */
  #withdraw(frame: Frame, number: Value): void {
    if (frame.question?.number === number) frame.question = undefined;
    else if (this.#frames.some(({ question }) => question?.number === number))
      this.#end('extension.crashed', 'a signal interrupted it just as Brine was calling back');
  }

  async #answer(frame: Frame, question: Question): Promise<void> {
    const outcome = await answer(frame.context, question.what, question.args).then(
      (value): Value[] => [null, value],
      (error): Value[] => [failureCodeOf(error), messageOf(error)],
    );
    const isAwaited = () => !this.isOver && frame.question === question;
    while (isAwaited() && this.#frames.at(-1) !== frame) await frame.nested;
    if (!isAwaited()) return;
    frame.question = undefined;
    try {
      this.#messages.write(dumpLine(['answer', this.#scope.changes(frame.context), ...outcome, question.number]));
    } catch (error) {
      this.#end('extension.failed', `an answer cannot be passed to Python: ${messageOf(error)}`);
    }
  }

  /** Asks where it is stuck, and then ends it. */
  #giveUp(reason: string): void {
    if (this.isOver) return;
    this.isOver = true;
    this.#child.kill('SIGUSR2');
    setTimeout(() => this.#end('extension.timeout', reason), LAST_WORDS_MS);
  }

  #end(code: FailureCode, reason: string): void {
    this.isOver = true;
    const { pid, exitCode, signalCode } = this.#child;
    if (pid !== undefined && exitCode === null && signalCode === null) signalTree(pid, 'SIGKILL');
    this.#messages.destroy();
    const places = Array.from(this.#stacks.matchAll(/^ {2}File "(.*)", line (\d+)/gm), (match) => match.slice(1));
    for (const frame of this.#frames.splice(0).reverse()) frame.settle(failureAt(frame, places, code, reason));
  }
}

/** Modules keep files in `__opts__['cachedir']`, and take it for granted. */
function makeCacheFolder({ folders }: Context): void {
  try {
    mkdirSync(folders.cache, { recursive: true, mode: 0o700 });
  } catch {
    // Most modules do without it, and the others name it in their error.
  }
}

/** For `salt.client`. This file is bundled as a chunk, one folder below the commands, also inside a single executable. */
function bridgeCommand(): string[] {
  const script = fileURLToPath(new URL('../brine-python.js', import.meta.url));
  const isBundled = process.getBuiltinModule('node:sea').isSea() || existsSync(script);
  return [...(isBundled ? [process.execPath, script] : ['brine-python']), '--serve'];
}

/** `places` are the file and line of each frame, innermost first. The first that is the user's own is named. */
function failureAt({ context, request }: Frame, places: string[][], code: FailureCode, reason: string): BrineError {
  const folders = EXTENSION_KINDS.flatMap((kind) => foldersOf(context, kind));
  const isOwn = ([file = '']: string[]) => file === request.file || folders.some((each) => file.startsWith(`${each}/`));
  const [file = request.file, line = request.line ?? 1] = places.find(isOwn) ?? [];
  return new BrineError(code, `${shownPath(context, file)}:${line}: ${reason}`);
}
