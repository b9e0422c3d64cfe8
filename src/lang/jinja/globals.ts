// The functions that every template has.
import {
  asInt,
  boundMethod,
  method,
  type Native,
  NativeFunction,
  table,
  takes,
  typeError,
  valueError,
} from '../python/arguments.ts';
import { DICT_METHODS, update } from '../python/containers.ts';
import { checkItemCount, limitExceeded } from '../python/limits.ts';
import { Random } from '../python/random.ts';
import { Range } from '../python/sequences.ts';
import { capitalize } from '../python/text.ts';
import { repr, str } from '../repr.ts';
import { Dict, isTruthy, PyError, PyObject, tuple, type Value } from '../values.ts';
import { ScopedFunction } from './evaluate.ts';
import { Namespace } from './objects.ts';
import type { Scope } from './scope.ts';

/** Jinja's sandbox has the same limit. */
export const MAX_RANGE = 100_000;

function range(first: Value, second?: Value, step: Value = 1): Range {
  if (asInt(step) === 0) throw valueError('the step cannot be zero');
  const result =
    second === undefined ? new Range(0, asInt(first), 1) : new Range(asInt(first), asInt(second), asInt(step));
  if (result.length() > MAX_RANGE) throw limitExceeded(`a range has more than ${MAX_RANGE} numbers`);
  return result;
}

class Cycler extends PyObject {
  readonly typeName = 'Cycler';
  position = 0;

  constructor(readonly items: Value[]) {
    super();
    if (items.length === 0) throw typeError('there is nothing to cycle through');
  }

  override getAttribute(name: string): Value | undefined {
    if (name === 'current') return this.items[this.position % this.items.length];
    return name === 'items' ? tuple(this.items) : boundMethod(CYCLER_METHODS, this, name);
  }
}

const CYCLER_METHODS = table<Cycler>({
  next: method('', (cycler) => cycler.items[cycler.position++ % cycler.items.length]!),
  reset: method('', (cycler) => ((cycler.position = 0), null)),
});

function joiner(separator: Value = ', '): Value {
  let calls = 0;
  return new NativeFunction('joiner', () => (calls++ > 0 ? separator : ''), null);
}

const FILLER =
  'lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut labore et dolore magna aliqua'.split(
    ' ',
  );

function lipsum(count: Value = 5, html: Value = true, fewest: Value = 20, most: Value = 100): string {
  checkItemCount(asInt(count) * asInt(most));
  const random = new Random();
  const paragraphs = Array.from({ length: asInt(count) }, () => {
    const words = Array.from(
      { length: asInt(fewest) + random.below(asInt(most) - asInt(fewest)) },
      () => FILLER[random.below(FILLER.length)],
    );
    return `${capitalize(words.join(' '))}.`;
  });
  return isTruthy(html) ? paragraphs.map((text) => `<p>${text}</p>`).join('\n') : paragraphs.join('\n\n');
}

class FullContext extends ScopedFunction {
  callIn(scope: Scope): Value {
    const variables = [...scope.run.environment.variables, ...scope.snapshot()];
    return new Dict(variables.map(([name, value]) => [name, value instanceof PyObject ? repr(value) : value]));
  }
}

/** The one global whose class has a method that templates call. */
class DictClass extends NativeFunction<null> {
  override getAttribute(name: string): Value | undefined {
    return name === 'fromkeys' ? boundMethod(DICT_METHODS, new Dict(), name) : undefined;
  }
}

const FUNCTIONS: Record<string, Native<unknown>> = {
  cycler: (_owner, items) => new Cycler(items),
  joiner: takes('sep?', joiner),
  lipsum: takes('n? html? min? max?', lipsum),
  namespace: (_owner, args, kwargs) => new Namespace(update(new Dict(), args, kwargs)),
  odict: (_owner, args, kwargs) => Object.assign(update(new Dict(), args, kwargs), { isOrdered: true }),
  raise: takes('msg', (message) => {
    throw new PyError('TemplateError', str(message));
  }),
  range: takes('start stop? step?', range),
};

export const GLOBALS = new Map<string, Value>(
  Object.entries(FUNCTIONS).map(([name, run]) => [name, new NativeFunction(name, run, null)]),
);
GLOBALS.set('dict', new DictClass('dict', (_owner, args, kwargs) => update(new Dict(), args, kwargs), null));
GLOBALS.set('show_full_context', new FullContext());
