import { callFunction } from '../../src/contract/registry.ts';
import { testContext, toPlain, toValue } from '../helpers/context.ts';

export async function call(context, fun, args = [], kwargs = {}) {
  return toPlain(await callFunction(context, fun, toValue(args), toValue(kwargs)));
}

/** Applies `s.sls`. `results` has them by ID, in run order. */
export async function applySls(text, { kwargs, files, ...options } = {}) {
  const made = testContext({ files: { 'salt/s.sls': text, ...files }, ...options });
  const returned = await call(made.context, 'state.apply', ['s'], kwargs);
  const results = Array.isArray(returned)
    ? {}
    : Object.fromEntries(Object.values(returned).map((each) => [each.__id__, each]));
  return { ...made, returned, results };
}
