// The functions that Salt looks for by name in grains, pillar, beacon and returner modules.
import type { ExtensionKind, Hooks } from '../../contract/extensions.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, isTruthy, typeName } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import type { PythonFunction } from './function.ts';

const NONE = new Dict();

/** A beacon's configuration as Python gets it: a list of dicts with one key each. */
const listed = (config: Dict) => Array.from(config, (option) => new Dict([option]));

export function hooksOf(kind: ExtensionKind, functions: readonly PythonFunction[]): Hooks {
  if (kind === 'grains') return { grains: functions.map(grainsHook) };
  const named = (name: string) => functions.find((each) => each.name === name);
  const [pillar, validate, beacon] = [named('ext_pillar'), named('validate'), named('beacon')];
  const [returner, eventReturner] = [named('returner'), named('event_return')];
  return {
    pillar: pillar && pillarHook(pillar),
    validate: validate && validateHook(validate),
    beacon: beacon && ((context, config) => beacon.call(context, [listed(config)], NONE)),
    returner: returner && ((context, result) => returner.call(context, [result], NONE)),
    eventReturner: eventReturner && ((context, event) => eventReturner.call(context, [[event]], NONE)),
  };
}

function grainsHook(own: PythonFunction): NonNullable<Hooks['grains']>[number] {
  return async (context) => {
    const offered = [...dict({ grains: context.grains, proxy: null })];
    const grains = await own.call(
      context,
      [],
      new Dict(offered.filter(([name]) => Object.hasOwn(own.params, str(name)))),
    );
    if (grains === null || grains instanceof Dict) return grains;
    throw new BrineError('extension.failed', `${own.place}: it must return a dict, not a ${typeName(grains)}`);
  };
}

function pillarHook(own: PythonFunction): Hooks['pillar'] {
  const params = Object.values(own.params);
  // `- name:` with nothing after it is None, which only a function with a third argument is given.
  const needsOptions = params[2]?.kind === 'ordinary' && !params[2].fallback;
  return (context, options) => {
    const subject = [context.id, context.pillar];
    if (options instanceof Dict) return own.call(context, subject, options);
    return own.call(context, [...subject, ...(options === null && needsOptions ? [null] : asList(options))], NONE);
  };
}

function validateHook(own: PythonFunction): Hooks['validate'] {
  return async (context, config) => {
    const [isValid, reason] = asList(await own.call(context, [listed(config)], NONE));
    if (!isTruthy(isValid)) throw new BrineError('argument.invalid', `${own.place}: ${str(reason ?? 'not valid')}`);
  };
}
