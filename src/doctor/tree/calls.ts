// Checks what a template's expressions use: execution functions, filters and tests.
import { TESTS } from '../../lang/jinja/library.ts';
import type { Argument, Expression, FilterUse } from '../../lang/jinja/syntax.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { ALL_FILTERS } from '../../render/template.ts';
import type { Place } from './branches.ts';
import type { Checker } from './checker.ts';
import { hole } from './holes.ts';
import { checkKeyword } from './keywords.ts';

type IsFree = (name: string) => boolean;

/** Filters that name another filter or a test, and the position of that name. */
const INDIRECT = new Map<string, readonly [FilterUse['type'], number]>([
  ['map', ['filter', 0]],
  ['select', ['test', 0]],
  ['reject', ['test', 0]],
  ['selectattr', ['test', 1]],
  ['rejectattr', ['test', 1]],
]);

const textOf = (node: Expression | undefined) =>
  node?.type === 'literal' && typeof node.value === 'string' ? node.value : undefined;

/** For `salt['a.b']` and `salt.a.b`, the name after `salt`. */
function pathFromSalt(node: Expression, isFree: IsFree): string | undefined {
  if (node.type === 'name') return node.name === 'salt' && isFree('salt') ? '' : undefined;
  if (node.type !== 'attribute' && node.type !== 'item') return undefined;
  const owner = pathFromSalt(node.owner, isFree);
  if (owner === undefined || owner.includes('.') || owner === hole(0)) return undefined;
  const key = node.type === 'attribute' ? node.name : (textOf(node.key) ?? hole(0));
  return owner ? `${owner}.${key}` : key;
}

/** One for each template, since a template that asks whether a function exists can do without it. */
export class CallChecker {
  readonly #probed = new Set<string>();

  constructor(private readonly checker: Pick<Checker, 'features' | 'findings'>) {}

  expression(node: Expression, place: Place, isFree: IsFree): void {
    if (node.type === 'compare' && pathFromSalt(node.chain[0]!.right, isFree) === '')
      this.#probed.add(textOf(node.left) ?? '');
    if (node.type === 'test' && /defined$/.test(node.name)) this.#probed.add(pathFromSalt(node.input, isFree) ?? '');
    if (node.type !== 'call') return;
    const name = pathFromSalt(node.callee, isFree);
    if (!name || (!name.includes('.') && name !== hole(0))) return;
    if ([...this.#probed].some((probed) => probed.split('.')[0] === name.split('.')[0])) return;
    if (this.checker.features.require('function', name, place)) this.#checkArguments(name, node.args, place);
  }

  filter({ type, name, args }: FilterUse, place: Place): void {
    this.#requireFilter(type, name, place);
    const [inner, position] = (type === 'filter' && INDIRECT.get(name)) || [];
    const argument = position === undefined ? undefined : args[position];
    const named = argument?.label === '' ? textOf(argument.value) : undefined;
    if (inner && named) this.#requireFilter(inner, named, place);
  }

  #requireFilter(type: FilterUse['type'], name: string, place: Place): void {
    const known = type === 'filter' ? ALL_FILTERS : TESTS;
    if (!known.has(name))
      this.checker.findings.unsupported(
        place,
        `${type} ${name}`,
        `there is no ${type} '${name}'.${didYouMean(name, known.keys())}`,
      );
  }

  #checkArguments(name: string, args: readonly Argument[], place: Place): void {
    for (const { label, value } of args.filter((each) => /^\w/.test(each.label)))
      checkKeyword(this.checker, name, { label, isOff: value.type === 'literal' && !value.value, place });
    const first = args.find(({ label }) => label === '' || label === 'name');
    const runner = name === 'saltutil.runner' ? textOf(first?.value) : undefined;
    if (runner) this.checker.features.require('runner', runner, place);
  }
}
