// Salt's four lists of keys, as `brine-key` and the wheel functions choose and show them.
import { fnmatch } from '../lang/fnmatch.ts';
import { Dict } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import type { KeyName } from './control-api.ts';

type State = KeyName['state'];

export const SECTIONS = {
  accepted: 'minions',
  pending: 'minions_pre',
  rejected: 'minions_rejected',
  denied: 'minions_denied',
} as const;
export const STATES = Object.keys(SECTIONS) as State[];

export function matching<Key extends KeyName>(keys: readonly Key[], ids: string): Key[] {
  return keys.filter(({ id }) => ids.split(',').some((pattern) => id === pattern || fnmatch(id, pattern)));
}

/** Without `states`, sections that would be empty are left out. */
export function bySection<Key extends KeyName>(
  keys: readonly Key[],
  states?: readonly State[],
  detail?: (key: Key) => string,
): Dict {
  const sections = new Dict();
  for (const state of states ?? STATES) {
    const those = keys.filter((key) => key.state === state);
    const content = detail ? new Dict(those.map((key) => [key.id, detail(key)])) : those.map(({ id }) => id);
    if (states || those.length > 0) sections.set(SECTIONS[state], content);
  }
  return sections;
}

export function listedStates(kind: string): State[] {
  if (kind === 'all') return STATES;
  const state =
    kind.startsWith('pre') || kind.startsWith('un')
      ? 'pending'
      : STATES.find((each) => kind.startsWith(each.slice(0, 3)));
  if (!state)
    throw new BrineError('argument.invalid', `keys are accepted, unaccepted, rejected, denied or all, not '${kind}'`);
  return [state];
}
