// Python's sets, and the views of a dict.
import { repr } from '../repr.ts';
import { Dict, equals, isInt, PyError, Tuple, tuple, type Value } from '../values.ts';
import { boundMethod, method, type Native, table } from './arguments.ts';
import { Collection, iterate, sorted, toList } from './sequences.ts';

/** Python's order changes from run to run, but for small numbers. Here numbers ascend, and the rest keep their order. */
export class PySet extends Collection {
  readonly typeName = 'set';
  readonly members = new Dict();

  constructor(items: Iterable<Value> = []) {
    super();
    for (const item of items) this.members.set(item, null);
  }

  iterate(): Value[] {
    const items = [...this.members.keys()];
    return items.every(isInt) ? sorted(items) : items;
  }

  override length(): number {
    return this.members.size;
  }

  override contains(item: Value): boolean {
    return this.members.has(item);
  }

  isWithin(other: PySet): boolean {
    return this.iterate().every((item) => other.contains(item));
  }

  union(other: PySet): PySet {
    return new PySet([...this.iterate(), ...other.iterate()]);
  }

  intersection(other: PySet): PySet {
    return new PySet(this.iterate().filter((item) => other.contains(item)));
  }

  difference(other: PySet): PySet {
    return new PySet(this.iterate().filter((item) => !other.contains(item)));
  }

  symmetricDifference(other: PySet): PySet {
    return this.difference(other).union(other.difference(this));
  }

  override equals(other: Value): boolean {
    return this.compare(other) === 0;
  }

  override compare(other: Value): number | undefined {
    if (!isSetLike(other)) return undefined;
    const others = toSet(other);
    if (this.isWithin(others)) return this.length() - others.length();
    return others.isWithin(this) ? 1 : NaN;
  }

  override getAttribute(name: string): Value | undefined {
    return boundMethod(SET_METHODS, this, name);
  }

  override repr(): string {
    return this.length() === 0 ? 'set()' : `{${repr(this.iterate()).slice(1, -1)}}`;
  }
}

export function toSet(value: Value): PySet {
  return new PySet(iterate(value));
}

export function isSetLike(value: Value): boolean {
  return value instanceof PySet || (value instanceof DictView && value.part !== 'values');
}

type Combination = 'union' | 'intersection' | 'difference' | 'symmetricDifference';

function combined(set: PySet, how: Combination, others: Value[]): PySet {
  return others.reduce((result: PySet, other) => result[how](toSet(other)), toSet(set));
}

function combining(how: Combination): Native<PySet> {
  return (set, others) => combined(set, how, others);
}

function updating(how: Combination): Native<PySet> {
  return (set, others) => {
    set.members.replaceWith(combined(set, how, others).members);
    return null;
  };
}

function removeMember(set: PySet, item: Value | undefined): Value {
  if (item === undefined || !set.members.delete(item)) throw new PyError('KeyError', 'the set has no such item');
  return item;
}

const SET_METHODS = table<PySet>({
  add: method('item', (set, item) => (set.members.set(item, null), null)),
  clear: method('', (set) => (set.members.clear(), null)),
  copy: method('', toSet),
  difference: combining('difference'),
  difference_update: updating('difference'),
  discard: method('item', (set, item) => (set.members.delete(item), null)),
  intersection: combining('intersection'),
  intersection_update: updating('intersection'),
  isdisjoint: method('other', (set, other) => set.intersection(toSet(other)).length() === 0),
  issubset: method('other', (set, other) => set.isWithin(toSet(other))),
  issuperset: method('other', (set, other) => toSet(other).isWithin(set)),
  pop: method('', (set) => removeMember(set, set.iterate()[0])),
  remove: method('item', (set, item) => (removeMember(set, item), null)),
  symmetric_difference: combining('symmetricDifference'),
  symmetric_difference_update: updating('symmetricDifference'),
  union: combining('union'),
  update: updating('union'),
});

export class DictView extends Collection {
  readonly typeName: string;

  constructor(
    private readonly dict: Dict,
    readonly part: 'keys' | 'values' | 'items',
  ) {
    super();
    this.typeName = `dict_${part}`;
  }

  iterate(): Value[] {
    return this.part === 'items' ? Array.from(this.dict, (pair) => tuple(pair)) : [...this.dict[this.part]()];
  }

  override length(): number {
    return this.dict.size;
  }

  override contains(item: Value): boolean {
    if (this.part === 'keys') return this.dict.has(item);
    return (this.part === 'values' || item instanceof Tuple) && this.iterate().some((each) => equals(each, item));
  }

  override equals(other: Value): boolean {
    if (!isSetLike(this) || !isSetLike(other)) return false;
    const others = toList(other);
    return others.length === this.length() && others.every((item) => this.contains(item));
  }

  override compare(other: Value): number | undefined {
    return isSetLike(this) ? toSet(this).compare(other) : undefined;
  }

  override getAttribute(name: string): Value | undefined {
    return name === 'isdisjoint' && isSetLike(this) ? toSet(this).getAttribute(name) : undefined;
  }

  override repr(): string {
    return `${this.typeName}(${repr(this.iterate())})`;
  }
}
