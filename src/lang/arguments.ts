// Salt's form for a call's arguments: one list, with the named ones in a dict marked `__kwarg__`.
import { Dict, isTruthy, type Value } from './values.ts';

export function joinArguments(args: readonly Value[], kwargs: Dict): Value[] {
  return kwargs.size ? [...args, new Dict([['__kwarg__', true], ...kwargs])] : [...args];
}

export function splitArguments(arg: readonly Value[]): { args: Value[]; kwargs: Dict } {
  const args: Value[] = [];
  const kwargs = new Dict();
  for (const item of arg) {
    if (item instanceof Dict && isTruthy(item.get('__kwarg__')))
      for (const [name, value] of item) kwargs.set(name, value);
    else args.push(item);
  }
  kwargs.delete('__kwarg__');
  return { args, kwargs };
}
