// The conditions under which a piece of a template counts.
import type { Expression } from '../../lang/jinja/syntax.ts';
import type { Location } from '../../lang/source.ts';

/** One test, and how it must come out. Tests that are written alike have one key. */
export interface Branch {
  readonly key: string;
  readonly holds: boolean;
  /** For `x == 'a'`, the key of `x`: of the tests on one subject, only one can hold. */
  readonly subject?: string | undefined;
  /** Set if this outcome means a system on which Brine has no minion. */
  readonly platform?: string | undefined;
}

export interface Place extends Location {
  readonly branches?: readonly Branch[];
}

const OTHER_PLATFORM = /^(windows|macos|darwin|\w*bsd|solaris|sunos|smartos|aix)$/i;

const keyOf = (node: unknown) =>
  JSON.stringify(node, (name, value: unknown) => {
    if (name === 'line' || name === 'file') return undefined;
    return typeof value === 'bigint' ? String(value) : value;
  });

export function branchOf(test: Expression, holds: boolean): Branch {
  if (test.type === 'not') return branchOf(test.operand, !holds);
  const platform = platformOf(test, holds);
  const [link, ...more] = test.type === 'compare' ? test.chain : [];
  if (test.type !== 'compare' || !link || more.length > 0) return { key: keyOf(test), holds, platform };
  const operator = link.operator === '!=' ? '==' : link.operator === 'not in' ? 'in' : link.operator;
  return {
    key: keyOf([test.left, operator, link.right]),
    holds: holds === (operator === link.operator),
    subject: operator === '==' && link.right.type === 'literal' ? keyOf(test.left) : undefined,
    platform,
  };
}

function textsOf(node: Expression): string[] {
  const items = node.type === 'list' || node.type === 'tuple' ? node.items : [node];
  const texts = items.flatMap((item) => (item.type === 'literal' && typeof item.value === 'string' ? item.value : []));
  return texts.length === items.length ? texts : [];
}

function platformOf(test: Expression, holds: boolean): string | undefined {
  if (test.type === 'not') return platformOf(test.operand, !holds);
  if (test.type === 'and' || test.type === 'or') {
    const [left, right] = [platformOf(test.left, holds), platformOf(test.right, holds)];
    return holds === (test.type === 'and') ? (left ?? right) : left && right;
  }
  if (test.type !== 'compare' || test.chain.length > 1) return undefined;
  const { operator, right } = test.chain[0]!;
  if (!['==', '!=', 'in', 'not in'].includes(operator)) return undefined;
  const names = [...textsOf(test.left), ...textsOf(right)];
  const isMatch = holds === (operator === '==' || operator === 'in');
  if (isMatch) return names.every((name) => OTHER_PLATFORM.test(name)) ? names[0] : undefined;
  return names.some((name) => name.toLowerCase() === 'linux') ? 'other systems than Linux' : undefined;
}

export const platformAt = (place: Place) => place.branches?.find(({ platform }) => platform)?.platform;

export const isUnconditional = (place: Place) => !place.branches?.length;

/** Whether `outer` counts whenever `inner` does. */
export function implies(inner: Place, outer: Place): boolean {
  return (outer.branches ?? []).every(({ key, holds }) =>
    inner.branches?.some((branch) => branch.key === key && branch.holds === holds),
  );
}

/** One outcome for each test, with no two at odds. */
export class Assumptions {
  readonly #outcomes = new Map<string, boolean>();
  readonly #decidedSubjects = new Set<string>();

  /** Takes them all, or none if one contradicts what is assumed. */
  assume(branches: readonly Branch[]): boolean {
    if (branches.some((branch) => !this.#allows(branch))) return false;
    for (const { key, holds, subject } of branches) {
      this.#outcomes.set(key, holds);
      if (holds && subject) this.#decidedSubjects.add(subject);
    }
    return true;
  }

  #allows({ key, holds, subject }: Branch): boolean {
    const known = this.#outcomes.get(key);
    if (known !== undefined) return known === holds;
    return !(holds && subject && this.#decidedSubjects.has(subject));
  }
}
