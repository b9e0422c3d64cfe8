// A reaction's arguments, in either of Salt's styles.
import { bindArguments } from '../contract/bind.ts';
import { p } from '../contract/params.ts';
import { withNamedText } from '../lang/command-line.ts';
import { asList, Dict, type Value } from '../lang/values.ts';

/** Takes `args`, `arg` and `kwarg` out of the options. */
export function takeArguments(fun: string, options: Dict): { args: Value[]; kwargs: Dict } {
  const own = new Dict(['args', 'arg', 'kwarg'].map((name) => [name, options.get(name) ?? null]));
  for (const name of [...own.keys(), 'order']) options.delete(name);
  const params = { args: p.value, arg: p.value, kwarg: p.dict.optional() };
  const { args, arg, kwarg } = bindArguments({ name: fun, params }, [], own);
  const isNamed = (item: Value): item is Dict => item instanceof Dict;
  return {
    args: [...withNamedText(asList(arg)), ...asList(args).filter((item) => !isNamed(item))],
    kwargs: new Dict([...(kwarg ?? []), ...asList(args).flatMap((item) => (isNamed(item) ? [...item] : []))]),
  };
}
