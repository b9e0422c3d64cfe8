// Compiles each minion's pillar, away from the process that serves connections.
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { dict } from '../lang/values.ts';
import { encodeValue } from '../link/codec.ts';
import type { ParamsOf } from '../link/peer.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { timerMs } from '../system/timers.ts';
import type { GitKeeper } from './git-keeper.ts';
import type { HelperApi } from './helper-api.ts';
import { HelperProcess } from './helper-process.ts';

type Request = ParamsOf<HelperApi, 'pillar.compile'>;

export class PillarService {
  readonly #helper: HelperProcess;

  constructor(
    config: Config,
    private readonly log: Logger,
    helperScript: URL,
    private readonly git?: GitKeeper,
  ) {
    const timeoutMs = timerMs(Math.max(1, setting(config.opts, 'pillar_timeout')) * 1000);
    this.#helper = new HelperProcess(helperScript, config, { idleMs: 10_000, timeoutMs, concurrency: 8 });
  }

  /** Never throws: a failure becomes `_errors`, which stops a state run before it touches anything. */
  async compile(request: Request): Promise<Uint8Array> {
    try {
      await this.git?.catchUp();
      return await this.#helper.request('pillar.compile', request);
    } catch (error) {
      const message = `The pillar of ${request.id} was not compiled: ${messageOf(error)}`;
      this.log.error(message);
      return encodeValue(dict({ _errors: [message] }));
    }
  }

  top(request: Request): Promise<Uint8Array> {
    return this.#helper.request('pillar.top', request);
  }

  stop(): void {
    this.#helper.stop();
  }
}
