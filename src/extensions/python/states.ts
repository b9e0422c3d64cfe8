// Python states. They cannot be split into observing and applying, so they are told when it is a dry run.
import { declares, takesKeywords } from '../../contract/bind.ts';
import { failed, type Outcome, type Plan, type StateContext, type StateDeclaration } from '../../contract/declare.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, isTruthy, typeName, type Value } from '../../lang/values.ts';
import { failure } from '../../system/failure.ts';
import { knownCode } from '../unit.ts';
import type { FromPython } from './answers.ts';
import type { PythonFunction } from './function.ts';
import { pythonCall } from './signature.ts';
import { field } from './wire.ts';

export function statesOf(functions: readonly PythonFunction[], module: string): (StateDeclaration & FromPython)[] {
  const watcher = functions.find(({ name }) => name === 'mod_watch');
  return functions.map((own) => ({
    name: own.name,
    doc: own.doc,
    params: own.params,
    pythonFile: own.pythonFile,
    example: `ID:\n  ${module}.${own.name}`,
    unsafeToRepeat: true,
    plan(context, bound) {
      const { args, kwargs } = pythonCall(own.params, bound);
      return planOf(context, own, args, kwargs);
    },
    ...(watcher && {
      react(context, bound, changed) {
        const all = new Dict([...context.state.low].filter(([name]) => declares(watcher, str(name))));
        for (const [name, { kind }] of Object.entries(own.params)) {
          const value = bound[name] as Value | undefined;
          if (kind === 'keywords') (value as Dict).forEach((item, key) => all.set(key, item));
          else if (kind !== 'rest' && value !== undefined) all.set(name, value);
        }
        all.set('sfun', own.name).set('__reqs__', new Dict([['watch', [...changed]]]));
        const taken = [...all].filter(([name]) => takesKeywords(watcher) || declares(watcher, str(name)));
        return planOf(context, watcher, [], new Dict(taken));
      },
    }),
  }));
}

function planOf(context: StateContext, own: PythonFunction, args: Value[], kwargs: Dict): Promise<Outcome> | Plan {
  const apply = async () => outcomeOf(own, await own.call(context, args, kwargs));
  return context.state.isTest ? apply() : { comment: '', changes: new Dict(), apply };
}

function outcomeOf({ place }: PythonFunction, returned: Value): Outcome {
  const malformed = (fault: string) => failed('extension.failed', `${place}: ${fault}`);
  if (!(returned instanceof Dict)) return malformed(`a state must return a dict, not a ${typeName(returned)}`);
  const missing = ['name', 'result', 'changes', 'comment'].filter((key) => !returned.has(key));
  if (missing.length > 0) return malformed(`the state's result has no ${missing.join(', ')}`);
  const [changes, given] = [field(returned, 'changes'), field(returned, 'result')];
  if (!(changes instanceof Dict)) return malformed(`'changes' must be a dict, not a ${typeName(changes)}`);
  // The engine keeps one result for a state, so those that it reports for its parts are folded in.
  const parts = asList(field(returned, 'sub_state_run'));
  const nameOf = (part: Value) => str(field(field(part, 'low'), 'name'));
  for (const part of parts) if (isTruthy(field(part, 'changes'))) changes.set(nameOf(part), field(part, 'changes'));
  const results = [given, ...parts.map((part) => field(part, 'result'))];
  const hasFailed = results.some((each) => each !== null && !isTruthy(each));
  const result = !hasFailed && results.includes(null) ? null : !hasFailed;
  const comments = parts.map((part) => `${nameOf(part)}: ${str(field(part, 'comment') ?? '')}`);
  const cause = failure(knownCode(field(field(returned, 'failure'), 'code'), 'state.failed'));
  return {
    name: field(returned, 'name'),
    result,
    changes,
    comment: [...asList(field(returned, 'comment')).map(str), ...comments].join('\n'),
    warnings: asList(field(returned, 'warnings')).map(str),
    ...(result === false && { failure: cause }),
  };
}
