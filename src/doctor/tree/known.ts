// The values that a template's own text settles, such as `tpldir.split('/')[0]`. Nothing of the host is in reach.
import { evaluate } from '../../lang/jinja/evaluate.ts';
import { FILTERS } from '../../lang/jinja/library.ts';
import { Page, Run } from '../../lang/jinja/scope.ts';
import { DEFAULT_SYNTAX, type Expression } from '../../lang/jinja/syntax.ts';
import type { Value } from '../../lang/values.ts';
import { versionGrains } from '../../modules/grains/core/index.ts';

/** Lists and dicts are left out, since any later statement may change one. */
export type Known = string | number | boolean;

/** Their result depends on their arguments alone. */
const STEADY_FILTERS = new Set(['first', 'join', 'last', 'lower', 'replace', 'string', 'trim', 'upper']);

export function partsOf(node: Expression): readonly Expression[] {
  if ('items' in node) return node.items;
  if ('operand' in node) return [node.operand];
  if ('args' in node) return ['callee' in node ? node.callee : node.input, ...node.args.map(({ value }) => value)];
  if ('owner' in node) return 'key' in node ? [node.owner, node.key] : [node.owner];
  if ('chain' in node) return [node.left, ...node.chain.map(({ right }) => right)];
  if ('left' in node) return [node.left, node.right];
  return node.type === 'conditional' ? [node.test, node.yes, ...(node.no ? [node.no] : [])] : [];
}

/** Trees branch on these, and they are the same on every minion. */
function readsVersion(node: Expression): boolean {
  if (node.type !== 'attribute' && node.type !== 'item') return false;
  const key = node.type === 'attribute' ? node.name : node.key.type === 'literal' && node.key.value;
  return node.owner.type === 'name' && node.owner.name === 'grains' && versionGrains().has(key);
}

export function knownValue(node: Expression, lookUp: (name: string) => Known | undefined): Known | undefined {
  const variables = new Map<string, Value>();
  const isSettled = (part: Expression): boolean => {
    if (part.type === 'test' || (part.type === 'filter' && !STEADY_FILTERS.has(part.name))) return false;
    if (readsVersion(part)) return Boolean(variables.set('grains', versionGrains()));
    if (part.type !== 'name') return partsOf(part).every(isSettled);
    const value = lookUp(part.name);
    if (value !== undefined) variables.set(part.name, value);
    return value !== undefined;
  };
  if (!isSettled(node)) return undefined;
  const run = new Run(
    {
      syntax: DEFAULT_SYNTAX,
      allowUndefined: false,
      filters: FILTERS,
      tests: new Map(),
      globals: new Map(),
      variables,
      load: () => undefined,
    },
    node.file,
  );
  try {
    const value = evaluate(node, new Page(run, undefined).top);
    return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? value : undefined;
  } catch {
    // The template may never come here.
    return undefined;
  }
}
