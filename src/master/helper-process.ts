// One helper process: started when there is work, and ended when it is idle or overdue.
import { spawn } from 'node:child_process';
import type { Duplex } from 'node:stream';
import { fileURLToPath } from 'node:url';
import type { Config } from '../config/load.ts';
import { Dict } from '../lang/values.ts';
import { encodeValue } from '../link/codec.ts';
import { LinkClosed, type ParamsOf, Peer, type ResultOf } from '../link/peer.ts';
import { BrineError } from '../system/failure.ts';
import { signalTree } from '../system/processes.ts';
import { HELPER_DESCRIPTOR, type HelperApi, helperApi } from './helper-api.ts';

export interface HelperOptions {
  readonly idleMs: number;
  readonly timeoutMs: number;
  readonly concurrency: number;
}

type HelperPeer = Peer<Record<never, never>, HelperApi>;

export class HelperProcess {
  readonly #waiting: (() => void)[] = [];
  #peer: HelperPeer | undefined;
  #active = 0;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly script: URL,
    private readonly config: Config,
    private readonly options: HelperOptions,
  ) {}

  async request<M extends keyof HelperApi>(method: M, params: ParamsOf<HelperApi, M>): Promise<ResultOf<HelperApi, M>> {
    clearTimeout(this.#idleTimer);
    if (this.#active >= this.options.concurrency) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    else this.#active++;
    try {
      // Another request may have been the one that ended the process, so this gets a second try.
      return await this.#attempt(method, params).catch((error) => {
        if (error instanceof LinkClosed) return this.#attempt(method, params);
        throw error;
      });
    } catch (error) {
      throw error instanceof LinkClosed
        ? new BrineError('function.failed', `the master's helper process died: ${error.message}`)
        : error;
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else if (--this.#active === 0) this.#idleTimer = setTimeout(() => this.stop(), this.options.idleMs).unref();
    }
  }

  stop(): void {
    this.#peer?.close('it is no longer needed');
  }

  #attempt<M extends keyof HelperApi>(method: M, params: ParamsOf<HelperApi, M>): Promise<ResultOf<HelperApi, M>> {
    const peer = this.#peer && this.#peer.closedFor === undefined ? this.#peer : (this.#peer = this.#start());
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(new BrineError('limit.exceeded', `it took longer than ${this.options.timeoutMs / 1000} s`));
        peer.close(OVERDUE);
      }, this.options.timeoutMs);
      peer
        .request(method, params)
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  }

  #start(): HelperPeer {
    // A session of its own lets an overdue helper be ended with the commands that it started.
    const child = spawn(process.execPath, [fileURLToPath(this.script)], {
      detached: true,
      env: { ...process.env, BRINE_DATABASE: undefined },
      stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
    });
    const peer: HelperPeer = new Peer(child.stdio[HELPER_DESCRIPTOR] as Duplex, {
      local: {},
      remote: helperApi,
      handlers: {},
      onClose: (reason) => reason === OVERDUE && child.pid !== undefined && signalTree(child.pid, 'SIGKILL'),
    });
    child.on('error', (error) => peer.close(error.message));
    peer.notify('configure', childSettings(this.config));
    return peer;
  }
}

/** The database's password must not reach a minion through a template or `pillar_opts`. */
export function childSettings({ opts, folders }: Config): ParamsOf<HelperApi, 'configure'> {
  return { opts: encodeValue(new Dict(opts).set('database', null)), folders };
}

const OVERDUE = 'a request was overdue';
