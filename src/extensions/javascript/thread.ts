// The thread of one JavaScript file, so that its loops, exits and output touch nothing else. It starts again if it has ended.
import { Worker } from 'node:worker_threads';
import type { Context } from '../../contract/context.ts';
import { asList, Dict } from '../../lang/values.ts';
import { BrineError, type FailureCode, failureCodeOf, messageOf } from '../../system/failure.ts';
import { callBack } from '../calls.ts';
import { shownPath } from '../folders.ts';
import { knownCode, type Limit, logPrinted, startLimit } from '../unit.ts';
import { createApi } from './api.ts';
import { fromData, toData, toObject } from './data.ts';
import type { FromThread, ThreadData, ToThread, Work } from './messages.ts';
import { threadMain } from './thread-main.ts';

interface Pending {
  readonly context: Context;
  /** The line to name where no stack has one. */
  readonly line: number;
  /** The request whose plan this one applies, and whose context that plan uses. */
  readonly plan: number | undefined;
  settle(value: unknown, error?: BrineError): void;
}

export class Thread {
  readonly #pending = new Map<number, Pending>();
  #worker: Worker | undefined;
  #lastId = 0;
  #isRetired = false;

  constructor(private readonly data: ThreadData) {}

  request(context: Context, work: Work, limit: Limit, line = 1): Promise<unknown> {
    const [worker, id] = [(this.#worker ??= this.#start(context)), ++this.#lastId];
    const { grains, pillar, opts, saltenv } = context;
    const scope = { id: context.id, saltenv, grains: toObject(grains), pillar: toObject(pillar), opts: toObject(opts) };
    return new Promise((resolve, reject) => {
      const stopLimit = startLimit(context, limit, (reason) => this.#end(worker, 'extension.timeout', reason));
      const settle: Pending['settle'] = (value, error) => {
        stopLimit();
        this.#pending.delete(id);
        if (this.#pending.size === 0) worker.unref();
        if (this.#isRetired) this.retire();
        if (error) reject(error);
        else resolve(value);
      };
      this.#pending.set(id, { context, line, settle, plan: work.what === 'apply' ? work.plan : undefined });
      worker.ref();
      worker.postMessage({ kind: 'work', id, work, scope } satisfies ToThread);
    });
  }

  /** It ends once it is idle. */
  retire(): void {
    this.#isRetired = true;
    if (this.#pending.size > 0) return;
    void this.#worker?.terminate();
    this.#worker = undefined;
  }

  #start(context: Context): Worker {
    const worker = new Worker(`(${String(threadMain)})(require, (${String(createApi)})())`, {
      eval: true,
      execArgv: [],
      workerData: this.data,
      env: context.environment,
      stdout: true,
      stderr: true,
    });
    for (const stream of [worker.stdout, worker.stderr])
      stream.on('data', (chunk: Buffer) => logPrinted(context, chunk));
    worker.on('message', (message: FromThread) => {
      if (message.kind === 'log') context.log.log(message.level, message.message);
      else if (message.kind === 'call') void this.#answer(worker, message);
      else this.#finish(message);
    });
    worker.on('error', (error: unknown) =>
      this.#end(worker, 'extension.crashed', String(error), error instanceof Error ? error.stack : ''),
    );
    return worker.on('exit', (status) => this.#end(worker, 'extension.crashed', `it exited with status ${status}`));
  }

  #finish({ id, value, fault }: FromThread & { kind: 'done' }): void {
    const pending = this.#pending.get(id);
    const code = knownCode(fault?.code, fault?.code ? 'function.failed' : 'extension.failed');
    pending?.settle(value, fault && this.#failure(pending, code, fault.message, fault.stack));
  }

  async #answer(
    worker: Worker,
    { id, within, call: [name, args, named] }: FromThread & { kind: 'call' },
  ): Promise<void> {
    try {
      const caller = [...this.#pending].find(([each, { plan }]) => each === within || plan === within);
      const [context, kwargs] = [caller?.[1].context, fromData(named)];
      if (!context) throw new BrineError('unsupported', 'the call that was given this context has already returned');
      if (!(kwargs instanceof Dict)) throw new BrineError('argument.invalid', 'named arguments must be an object');
      const value = toData(await callBack(context, name, asList(fromData(args)), kwargs));
      worker.postMessage({ kind: 'answer', id, value } satisfies ToThread);
    } catch (error) {
      const fault = { code: failureCodeOf(error), message: messageOf(error), stack: '' };
      worker.postMessage({ kind: 'answer', id, fault } satisfies ToThread);
    }
  }

  #end(worker: Worker, code: FailureCode, reason: string, stack = ''): void {
    if (this.#worker !== worker) return;
    this.#worker = undefined;
    void worker.terminate();
    for (const pending of this.#pending.values())
      pending.settle(undefined, this.#failure(pending, code, reason, stack));
  }

  #failure({ context, line }: Pending, code: FailureCode, reason: string, stack: string): BrineError {
    const places = Array.from(stack.matchAll(/(\/[^()\n]*?):(\d+)(?::\d+\)?)?$/gm), (match) => match.slice(1));
    const [file = this.data.entry, at = line] =
      places.find(([path = '']) => Object.hasOwn(this.data.files, path)) ?? [];
    return new BrineError(code, `${shownPath(context, file)}:${at}: ${reason}`);
  }
}
