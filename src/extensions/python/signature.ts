// A Python function's parameters as declared ones, and bound arguments as a Python call.
import { type Args, p, Param, type ParamKind, type Params } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { field } from './wire.ts';

export function paramsOf(described: Value): Params {
  return Object.fromEntries(asList(described).map((each) => [str(field(each, 'name')), paramOf(each)]));
}

function paramOf(described: Value): Param<unknown> {
  const kind = str(field(described, 'kind')) as ParamKind;
  if (kind === 'rest' || kind === 'keywords') return p[kind];
  // An argument that is left out stays out, so that Python applies its own default.
  const fallback = field(described, 'isRequired') ? undefined : { value: undefined, shown: field(described, 'shown') };
  return new Param<Value | undefined>(p.value.expects, p.value.read, fallback, kind);
}

export const takesKeywords = (params: Params) => Object.values(params).some(({ kind }) => kind === 'keywords');

export function pythonCall(params: Params, bound: Args<Params>): { args: Value[]; kwargs: Dict } {
  const given = Object.entries(params).flatMap(([name, param]) =>
    bound[name] === undefined ? [] : [{ name, param, value: bound[name] as Value }],
  );
  const hasRest = given.some(({ param, value }) => param.kind === 'rest' && asList(value).length > 0);
  const call = { args: [] as Value[], kwargs: new Dict() };
  for (const { name, param, value } of given) {
    if (param.kind === 'rest') call.args.push(...asList(value));
    else if (param.kind === 'keywords') (value as Dict).forEach((item, key) => call.kwargs.set(key, item));
    else if (param.kind === 'ordinary' && (hasRest || !param.fallback)) call.args.push(value);
    else call.kwargs.set(name, value);
  }
  return call;
}
