// The `alias` states.
import { defineState, type StateContext, succeeded } from '../../contract/declare.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { dict } from '../../lang/values.ts';
import { aliasParam, readAliases, targetParam, writeAlias } from '../aliases/file.ts';

async function planAlias(context: StateContext, name: string, target: string | null) {
  if (((await readAliases(context)).get(name) ?? null) === target)
    return succeeded(`The alias ${name} is as it should be`);
  const participle = target === null ? 'removed' : `set to ${target}`;
  return unpredicted(
    context,
    planned(`The alias ${name}`, participle, dict({ alias: name }), () => writeAlias(context, name, target)),
  );
}

export const states = [
  defineState({
    name: 'alias.present',
    doc: 'Sets a mail alias.',
    example: 'root:\n  alias.present:\n    - target: ops@example.com',
    params: { name: aliasParam, target: targetParam },
    plan: (context, { name, target }) => planAlias(context, name, target),
  }),
  defineState({
    name: 'alias.absent',
    doc: 'Removes a mail alias.',
    example: 'games:\n  alias.absent',
    params: { name: aliasParam },
    plan: (context, { name }) => planAlias(context, name, null),
  }),
];
