// A Python function's parameters as declared ones, and bound arguments as a Python call.
import { type Args, p, Param, type ParamKind, type Params } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { field } from './wire.ts';

/** Passed by position, unless one before them is left out. */
const positional = new WeakSet<Param<unknown>>();

export function paramsOf(described: Value): Params {
  return Object.fromEntries(asList(described).map((each) => [str(field(each, 'name')), paramOf(each)]));
}

function paramOf(described: Value): Param<unknown> {
  const kind = str(field(described, 'kind')) as ParamKind;
  if (kind === 'rest' || kind === 'keywords') return p[kind];
  // An argument that is left out stays out, so that Python applies its own default.
  const fallback = field(described, 'isRequired') ? undefined : { value: undefined, shown: field(described, 'shown') };
  const param = new Param<Value | undefined>(p.value.expects, p.value.read, fallback, kind);
  if (field(described, 'isPositional')) positional.add(param);
  return param;
}

export function pythonCall(params: Params, bound: Args<Params>): { args: Value[]; kwargs: Dict } {
  const given = Object.entries(params).flatMap(([name, param], position) =>
    bound[name] === undefined ? [] : [{ name, param, position, value: bound[name] as Value }],
  );
  const hasRest = given.some(({ param, value }) => param.kind === 'rest' && asList(value).length > 0);
  const call = { args: [] as Value[], kwargs: new Dict() };
  for (const { name, param, position, value } of given) {
    if (param.kind === 'rest') call.args.push(...asList(value));
    else if (param.kind === 'keywords') (value as Dict).forEach((item, key) => call.kwargs.set(key, item));
    else if (param.kind === 'ordinary' && position === call.args.length && (hasRest || positional.has(param)))
      call.args.push(value);
    else call.kwargs.set(name, value);
  }
  return call;
}
