// The `loop` variable. Items are drawn one at a time, since a loop's `if` can depend on what its body has done.
import { boundMethod, table, typeError } from '../python/arguments.ts';
import { checkItemCount } from '../python/limits.ts';
import { andThen, equals, type MaybePromise, PyObject, type Value } from '../values.ts';
import { until } from './pending.ts';
import type { Run } from './scope.ts';

/** Boxed, because None is an item like any other. Null once there are no more. */
export type Drawn = readonly [Value] | null;

export class Loop extends PyObject {
  readonly typeName = 'LoopContext';
  index = -1;
  lastChanged: Value[] | undefined;
  /** Items that were drawn to answer a question about the future, the next one at `#aheadAt`. */
  readonly #ahead: Drawn[] = [];
  #aheadAt = 0;
  #current: Drawn = null;
  #previous: Drawn = null;

  constructor(
    private readonly run: Run,
    private readonly draw: () => MaybePromise<Drawn>,
    /** For items that can be counted without being drawn. */
    private readonly count: (() => number) | undefined,
    private readonly depth: number,
    private readonly recurse: ((items: Value) => MaybePromise<Value>) | undefined,
  ) {
    super();
  }

  advance(): MaybePromise<Drawn> {
    return andThen(this.#aheadAt < this.#ahead.length ? this.#ahead[this.#aheadAt++]! : this.draw(), (drawn) => {
      if (drawn) [this.#previous, this.#current, this.index] = [this.#current, drawn, this.index + 1];
      return drawn;
    });
  }

  #drawAhead(): MaybePromise<Drawn> {
    return andThen(this.draw(), (drawn) => {
      if (drawn) checkItemCount(this.#ahead.push(drawn));
      return drawn;
    });
  }

  #peek(): MaybePromise<Drawn> {
    return this.#ahead[this.#aheadAt] ?? this.#drawAhead();
  }

  #length(): MaybePromise<number> {
    if (this.count) return this.count();
    return until(() =>
      andThen(this.#drawAhead(), (drawn) => (drawn ? undefined : this.index + 1 + this.#ahead.length - this.#aheadAt)),
    );
  }

  #neighbour(drawn: Drawn, which: string): Value {
    return drawn ? drawn[0] : this.run.missing(() => `the loop has no ${which} item`);
  }

  override getAttribute(name: string): MaybePromise<Value | undefined> {
    switch (name) {
      case 'index':
        return this.index + 1;
      case 'index0':
        return this.index;
      case 'first':
        return this.index === 0;
      case 'last':
        return andThen(this.#peek(), (drawn) => drawn === null);
      case 'length':
        return this.#length();
      case 'revindex':
        return andThen(this.#length(), (length) => length - this.index);
      case 'revindex0':
        return andThen(this.#length(), (length) => length - this.index - 1);
      case 'depth':
        return this.depth + 1;
      case 'depth0':
        return this.depth;
      case 'previtem':
        return this.#neighbour(this.#previous, 'previous');
      case 'nextitem':
        return andThen(this.#peek(), (drawn) => this.#neighbour(drawn, 'next'));
      default:
        return boundMethod(LOOP_METHODS, this, name);
    }
  }

  override call(args: Value[]): MaybePromise<Value> {
    if (!this.recurse) throw typeError("only a loop that is marked 'recursive' can be called");
    if (args.length !== 1) throw typeError('takes the items to loop over, and nothing else');
    return this.recurse(args[0]!);
  }
}

const LOOP_METHODS = table<Loop>({
  cycle: (loop, choices) => {
    if (choices.length === 0) throw typeError('there is nothing to cycle through');
    return choices[loop.index % choices.length]!;
  },
  changed: (loop, values) => {
    const isChanged = !loop.lastChanged || !equals(loop.lastChanged, values);
    loop.lastChanged = values;
    return isChanged;
  },
});
