// The `module` states, which call execution functions.
import { declares } from '../../contract/bind.ts';
import { quietly } from '../../contract/context.ts';
import {
  defineState,
  type FunctionDeclaration,
  type Outcome,
  type Plan,
  type StateContext,
  succeeded,
} from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { type Failure, failure, failureCodeOf, messageOf } from '../../system/failure.ts';

const params = { name: p.text, returner: p.unsupported, arguments: p.keywords };

interface Call {
  /** Its key in `changes`. */
  readonly label: string;
  readonly name: string;
  readonly args: Value[];
  readonly kwargs: Dict;
}

/** `- file.touch: [/a, {mtime: 5}]`. A suffix after a colon lets one function be called twice. */
function listedCall(label: string, given: Value): Call {
  const items = asList(given);
  const named = items.flatMap((item) => (item instanceof Dict ? [...item] : []));
  return {
    label,
    name: label.split(':')[0]!,
    args: items.filter((item) => !(item instanceof Dict)),
    kwargs: new Dict(named),
  };
}

/** The state's arguments are the function's. Those that a state uses itself are written with `m_` in front. */
function namedCall(declaration: FunctionDeclaration, given: Dict, warnings: string[]): Call {
  const entries = Object.entries(declaration.params);
  const restName = entries.find(([, param]) => param.kind === 'rest')?.[0];
  const kwargs = new Dict();
  let rest: Value[] = [];
  for (const [key, value] of given) {
    const name = str(key).replace(/^m_(?=(names?|fun|state|saltenv)$)/, '');
    if (declares(declaration, name)) kwargs.set(name, value);
    else if (restName && [restName, 'args', 'arg'].includes(name)) rest = asList(value);
    else if (['kwargs', 'kwarg'].includes(name) && value instanceof Dict)
      value.forEach((item, each) => kwargs.set(each, item));
    else if (entries.some(([, param]) => param.kind === 'keywords')) kwargs.set(name, value);
    else
      warnings.push(
        `${declaration.name} has no argument '${name}', so it is ignored.${didYouMean(name, Object.keys(declaration.params))}`,
      );
  }
  // Values for `*args` can only follow those of the parameters before it.
  const leading =
    rest.length > 0
      ? entries.slice(
          0,
          entries.findIndex(([name]) => name === restName),
        )
      : [];
  const args = leading.map(([name]) => kwargs.get(name) ?? null);
  for (const [name] of leading) kwargs.delete(name);
  return { label: 'ret', name: declaration.name, args: [...args, ...rest], kwargs };
}

function holdsFalseResult(value: Value): boolean {
  return value instanceof Dict && (value.get('result') === false || [...value.values()].some(holdsFalseResult));
}

/** Only the older syntax looks for `result: False`, as in Salt. */
function isFailure(value: Value, isOlderSyntax: boolean): boolean {
  if (!(value instanceof Dict)) return value === false;
  return (
    (value.get('retcode') ?? 0) !== 0 || (isOlderSyntax && value.get('result') !== true && holdsFalseResult(value))
  );
}

async function makeCalls(context: StateContext, calls: readonly Call[], isOlderSyntax: boolean): Promise<Outcome> {
  const [changes, comments, failures] = [new Dict(), new Array<string>(), new Array<Failure>()];
  for (const { label, name, args, kwargs } of calls) {
    let reported = failure('function.failed');
    try {
      const value = await callFunction(
        quietly(context, (_, cause) => (reported = cause)),
        name,
        args,
        kwargs,
      );
      const hasFailed = isFailure(value, isOlderSyntax);
      if (hasFailed) failures.push(reported);
      if (!hasFailed || isOlderSyntax) changes.set(label, value);
      comments.push(hasFailed ? `${name} failed: ${str(value)}` : `${name} was called`);
    } catch (error) {
      failures.push(failure(failureCodeOf(error)));
      comments.push(`${name} failed: ${messageOf(error)}`);
    }
  }
  return {
    result: failures.length === 0,
    comment: comments.join('\n'),
    changes,
    ...(failures[0] && { failure: failures[0] }),
  };
}

async function planCalls(context: StateContext, args: Args<typeof params>): Promise<Outcome | Plan> {
  const keys = [...args.arguments.keys()].map(str);
  const listed = keys.filter((key) => key.includes('.')).map((key) => listedCall(key, args.arguments.get(key)!));
  const shown = listed.length > 0 ? { name: listed.map(({ label }) => label) } : {};
  const names = listed.length > 0 ? listed.map(({ name }) => name) : [args.name];
  for (const name of names) {
    if (await context.registry.findFunction(name)) continue;
    const comment = `'${name}' is not available.${didYouMean(name, await context.registry.names('functions'))}`;
    return { ...shown, result: false, comment, changes: new Dict(), failure: failure('function.not_found') };
  }
  const strays = listed.length > 0 ? keys.filter((key) => !key.includes('.')) : [];
  const warnings = strays.map(
    (key) => `'${key}' is not a function, so it is ignored; arguments go in a list below their function`,
  );
  const calls =
    listed.length > 0
      ? listed
      : [namedCall((await context.registry.findFunction(args.name))!, args.arguments, warnings)];
  return {
    ...shown,
    comment: `${names.join(', ')} would be called`,
    changes: new Dict(),
    warnings,
    apply: async () => ({ ...shown, ...(await makeCalls(context, calls, listed.length === 0)) }),
  };
}

export const states = [
  defineState({
    name: 'module.run',
    doc: 'Calls execution functions: each is a key with a list of arguments, or one is the name and takes the other arguments.',
    example: 'touch-marker:\n  module.run:\n    - file.touch:\n      - name: /run/marker',
    unsafeToRepeat: true,
    params,
    plan: planCalls,
    react: planCalls,
  }),
  defineState({
    name: 'module.wait',
    aliases: ['module.watch'],
    doc: 'As module.run, but only when a watched state has changed.',
    example: 'service.systemctl_reload:\n  module.wait:\n    - watch:\n      - file: /etc/systemd/system/app.service',
    params,
    plan: () => succeeded('Nothing that it watches has changed'),
    react: planCalls,
  }),
];

export const notes = [
  'Both syntaxes always work, without `use_superseded`. In the older one, write `m_name`, `m_names`, `m_fun`, `m_state` and `m_saltenv` for those arguments of the function.',
  'A function that returns False, or a dict with a `retcode` other than 0, fails the state. In the older syntax so does `result: False` in a dict.',
];
