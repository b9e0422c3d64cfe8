// Keeps one Python process's `__opts__`, `__grains__` and the rest in step, sending only those that have changed.
import type { Context } from '../../contract/context.ts';
import { deepCopy, Dict, dict, equals, type Value } from '../../lang/values.ts';
import { currentUser } from '../../system/accounts.ts';
import { currentUmask } from '../../system/atomic.ts';
import { isInState } from '../calls.ts';
import { EXTENSION_KINDS, foldersOf } from '../folders.ts';

export class Scope {
  readonly #sent = new Map<string, Value>();
  readonly #user = currentUser()?.name ?? null;
  #lowstate: readonly Dict[] | undefined;

  /** Modules read `__opts__['test']` to learn whether this is a dry run. */
  static isTest(context: Context): boolean {
    return isInState(context) ? context.state.isTest : context.opts.get('test') === true;
  }

  changes(context: Context): Dict {
    const { opts, grains, pillar, environment } = context;
    const changed = new Dict();
    const now = {
      opts: new Dict(opts).set('test', Scope.isTest(context)).set('user', opts.get('user') ?? this.#user),
      job: dict({ jid: context.job.jid }),
      grains,
      pillar,
      environment: dict(environment),
      umask: currentUmask(),
      ...(isInState(context) && { low: new Dict(context.state.low).set('__env__', context.saltenv) }),
    };
    if (this.#sent.size === 0)
      changed.set('folders', new Dict(EXTENSION_KINDS.map((kind) => [kind, foldersOf(context, kind)])));
    for (const [name, value] of Object.entries(now)) {
      if (equals(value, this.#sent.get(name) ?? null)) continue;
      this.#sent.set(name, deepCopy(value));
      changed.set(name, value);
    }
    if (isInState(context) && context.state.allLow !== this.#lowstate)
      changed.set('lowstate', [...(this.#lowstate = context.state.allLow)]);
    return changed;
  }
}
