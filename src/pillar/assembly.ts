// What the sources of one minion's pillar share: how they merge, and how their errors are told.
import { setting } from '../config/settings.ts';
import type { Context } from '../contract/context.ts';
import { mergeDicts, updateDict } from '../lang/merge.ts';
import { formatLocation, SourceError } from '../lang/source.ts';
import { deepCopy, type Dict } from '../lang/values.ts';
import { BrineError, failureCodeOf, messageOf } from '../system/failure.ts';

/** An error whose message holds names only, never content, so that a minion may read it. */
export class PlainPillarError extends BrineError {
  constructor(message: string) {
    super('pillar.failed', message);
  }
}

export class Assembly {
  readonly errors: string[] = [];

  constructor(private readonly context: Context) {}

  /** Merges a copy of `source` into `target`, which it returns. */
  merge(target: Dict, source: Dict): Dict {
    const strategy = setting(this.context.opts, 'pillar_source_merging_strategy');
    if (strategy === 'overwrite' || strategy === 'aggregate') {
      target.replaceWith(mergeDicts(target, deepCopy(source), strategy));
      return target;
    }
    return updateDict(
      target,
      deepCopy(source),
      strategy !== 'none' && setting(this.context.opts, 'pillar_merge_lists'),
    );
  }

  /** Undefined if the work fails. The reason may quote a secret, so by default the minion learns only the place. */
  async attempt<T>(what: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      const full = `${what} failed: ${messageOf(error)}`;
      this.context.log.error(`Pillar of ${this.context.id}: ${full}`);
      const isPlain = error instanceof PlainPillarError || failureCodeOf(error) === 'extension.no_python';
      const isShown = isPlain || !setting(this.context.opts, 'pillar_safe_render_error');
      const place =
        error instanceof SourceError ? formatLocation(error.location) : /^\S+:\d+(?=: )/.exec(messageOf(error))?.[0];
      this.errors.push(
        isShown
          ? full
          : `${what} failed${place ? ` at ${place}` : ''}. The log of the host that compiles pillar has the reason.`,
      );
      return undefined;
    }
  }
}
