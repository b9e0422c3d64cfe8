// Extensions that a daemon keeps between uses, so that a beacon remembers and a returner need not start each time.
import type { Context } from '../contract/context.ts';
import type { ExtensionKind, Hooks } from '../contract/extensions.ts';
import { BrineError } from '../system/failure.ts';
import { stampOf } from './folders.ts';
import { TreeExtensions } from './index.ts';

/** A module that cannot load may be waiting for a library, but starting Python at every poll would be too much. */
const RETRY_MS = 60_000;

export class Resident {
  #extensions: TreeExtensions | undefined;
  #stamp = '';
  #retryAt = Infinity;

  constructor(
    private readonly kind: ExtensionKind,
    private readonly name: string,
  ) {}

  /** The module as it is on disk now, and the context to call it with. */
  async open(given: Context): Promise<{ hooks: Hooks; context: Context }> {
    const stamp = stampOf(given);
    if (stamp !== this.#stamp || performance.now() > this.#retryAt) this.close();
    this.#stamp = stamp;
    const extensions = (this.#extensions ??= new TreeExtensions(given));
    const hooks = await extensions.hooks(this.kind, this.name).catch((error: unknown) => {
      this.#retryAt = Math.min(this.#retryAt, performance.now() + RETRY_MS);
      throw error;
    });
    if (!hooks) throw new BrineError('function.not_found', `no file in _${this.kind} provides '${this.name}'`);
    return { hooks, context: { ...given, registry: extensions.context.registry } };
  }

  close(): void {
    this.#extensions?.close();
    this.#extensions = undefined;
    this.#retryAt = Infinity;
  }
}
