// States with a chosen outcome, for trying out requisites and for stopping a run with a message.
import {
  defineState,
  failed,
  type Outcome,
  type Plan,
  type StateContext,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { traverse } from '../../lang/traverse.ts';
import { Dict, dict, isInt, isTruthy, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';

const pretendedChanges = () => dict({ testing: dict({ old: 'Unchanged', new: 'Something pretended to change' }) });

function outcome(result: boolean, comment: string, changes?: Dict): Outcome {
  return result ? succeeded(comment, changes) : failed('state.failed', comment, changes);
}

/** Reports what it was watching. It changes nothing, so it is the same under `test=True`. */
function react({ state: { low } }: StateContext, _args: unknown, changed: readonly Dict[]): Outcome {
  const watched = idOf(low).startsWith('listener_')
    ? []
    : changed.map((each) => `${str(each.get('state')!)}: ${idOf(each)}`);
  const given = low.get('changes');
  const changes =
    given instanceof Dict ? given : given === false ? new Dict() : dict({ 'Requisites with changes': watched });
  return outcome(low.get('result') !== false, str(low.get('comment') ?? 'Watch statement fired.'), changes);
}

const idOf = (low: Dict) => str(low.get('__id__') ?? '');

function fixedOutcome(name: string, doc: string, result: boolean, hasChanges: boolean): StateDeclaration {
  return defineState({
    name: `test.${name}`,
    doc,
    example: `example: test.${name}`,
    params: { name: p.text, comment: p.value.default(result ? 'Success!' : 'Failure!') },
    plan(_context, { comment }): Outcome | Plan {
      if (!hasChanges) return outcome(result, str(comment));
      const apply = () => outcome(result, str(comment), pretendedChanges());
      return { comment: `Would ${result ? 'succeed' : 'fail'} with changes`, changes: pretendedChanges(), apply };
    },
    react,
  });
}

const flagOrRandom = new Param("True, False or 'Random'", (value) => {
  if (typeof value === 'boolean') return value;
  return str(value).toLowerCase() === 'random' ? Math.random() < 0.5 : undefined;
});

const PILLAR_CHECKS = {
  present: () => true,
  boolean: (value) => typeof value === 'boolean',
  integer: (value) => isInt(value) || typeof value === 'boolean',
  string: (value) => typeof value === 'string',
  listing: (value) => Array.isArray(value),
  dictionary: (value) => value instanceof Dict,
} satisfies Record<string, (value: Value) => boolean>;

const keys = p.textList.default([]);

export const states: StateDeclaration[] = [
  fixedOutcome('nop', 'Does nothing: a place to hang requisites on.', true, false),
  fixedOutcome('succeed_without_changes', 'Succeeds and reports no changes.', true, false),
  fixedOutcome('succeed_with_changes', 'Succeeds and reports a pretended change.', true, true),
  fixedOutcome('fail_without_changes', 'Fails and reports no changes.', false, false),
  fixedOutcome('fail_with_changes', 'Fails and reports a pretended change.', false, true),
  defineState({
    name: 'test.configurable_test_state',
    doc: 'Has the result, changes, comment and warnings that it is given.',
    example: 'example:\n  test.configurable_test_state:\n    - changes: False\n    - comment: All is well',
    params: {
      name: p.text,
      changes: flagOrRandom.default(true),
      result: flagOrRandom.default(true),
      comment: p.value.default(''),
      warnings: keys,
    },
    plan({ state: { isTest } }, { changes, result, comment, warnings }): Outcome | Plan {
      const text = Array.isArray(comment) ? comment.map(str).join('\n') : str(comment);
      const predicted = text || 'This is a test';
      if (!changes) return { ...(isTest ? succeeded(predicted) : outcome(result, text)), warnings };
      return {
        comment: predicted,
        changes: pretendedChanges(),
        warnings,
        apply: () => outcome(result, text, pretendedChanges()),
      };
    },
    react,
  }),
  defineState({
    name: 'test.show_notification',
    doc: 'Shows a text as its comment.',
    example: 'example:\n  test.show_notification:\n    - text: Remember to reboot',
    params: { name: p.text, text: p.value },
    plan(_context, { text }) {
      if (!isTruthy(text)) throw new BrineError('argument.invalid', "test.show_notification: 'text' is empty");
      return succeeded(Array.isArray(text) ? text.map(str).join('\n') : str(text));
    },
    react,
  }),
  defineState({
    name: 'test.check_pillar',
    doc: 'Fails unless pillar has these keys, with these types.',
    example: 'example:\n  test.check_pillar:\n    - string: [db:password]\n    - failhard: True',
    params: {
      name: p.text,
      present: keys,
      boolean: keys,
      integer: keys,
      string: keys,
      listing: keys,
      dictionary: keys,
      verbose: p.bool.default(false),
    },
    plan({ pillar }, args) {
      const [problems, passed]: [string[], string[]] = [[], []];
      for (const kind of Object.keys(PILLAR_CHECKS) as (keyof typeof PILLAR_CHECKS)[]) {
        for (const key of args[kind]) {
          const value = traverse(pillar, key) ?? null;
          if (value === null) problems.push(`Pillar has no '${key}'.`);
          else if (PILLAR_CHECKS[kind](value)) passed.push(`Pillar '${key}' passes the check '${kind}'.`);
          else problems.push(`Pillar '${key}' fails the check '${kind}'.`);
        }
      }
      if (problems.length + passed.length === 0)
        throw new BrineError('argument.invalid', 'test.check_pillar: no keys are given');
      return outcome(problems.length === 0, [...problems, ...(args.verbose ? passed : [])].join('\n'));
    },
    react,
  }),
];
