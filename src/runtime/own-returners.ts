// The returners from a tree's `_returners`.
import type { Config } from '../config/load.ts';
import { Resident } from '../extensions/resident.ts';
import { Dict, dict } from '../lang/values.ts';
import { isOwnReturner } from '../returners/index.ts';
import { recordOf, Rejected, type Returner } from '../returners/returner.ts';
import { messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import type { Subject } from './bare-context.ts';

/** These come of the item and not of the sink, so trying again would only hold up the items behind it. */
const LASTING_FAULT = /^\S+:\d+: (Type(?!Error: fetch failed)|Key|Index|Attribute|Value|Unicode\w+|Range)Error\b/;

export class OwnReturners {
  readonly #residents = new Map<string, Resident>();

  constructor(
    private readonly config: Config,
    private readonly log: Logger,
    private readonly subject: Subject,
  ) {}

  find(name: string): Returner | undefined {
    if (!isOwnReturner(this.config, name)) return undefined;
    const resident = this.#residents.get(name) ?? new Resident('returners', name);
    this.#residents.set(name, resident);
    return {
      send: async (item, { own }) => {
        const { bareContext } = await import('./bare-context.ts');
        const { hooks, context } = await resident.open(bareContext(this.config, this.log, this.subject));
        const hook = item.kind === 'result' ? hooks.returner : hooks.eventReturner;
        if (!hook) throw new Rejected(`it has no function for ${item.kind}s`);
        const record = new Dict([...recordOf(item), ...dict({ ret_config: own.config, ret_kwargs: own.kwargs })]);
        await hook(context, record).catch((error) => {
          throw LASTING_FAULT.test(messageOf(error)) ? new Rejected(messageOf(error)) : error;
        });
      },
    };
  }
}
