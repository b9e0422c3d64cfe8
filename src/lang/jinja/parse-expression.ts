// Parses expressions, from the loosest binding to the tightest.
import type { Arithmetic } from '../python/operators.ts';
import { type Location, SourceError } from '../source.ts';
import type { Value } from '../values.ts';
import type { Token } from './lexer.ts';
import type { Argument, Comparison, Expression, FilterUse } from './syntax.ts';

export const MAX_NESTING = 200;

export const CONSTANTS = new Map<string, Value>(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);
const COMPARISONS: ReadonlySet<string> = new Set<Comparison>(['==', '!=', '<', '<=', '>', '>=', 'in']);
/** How tightly each binds. Unlike Python's, Jinja's `**` groups from the left, and binds less tightly than a sign. */
const BINDING = new Map(Object.entries({ '+': 1, '-': 1, '~': 2, '*': 3, '/': 3, '//': 3, '%': 3, '**': 4 }));
const TOKEN_NAMES = new Map(
  Object.entries({
    close: 'the end of the tag',
    end: 'the end of the template',
    string: 'a quoted text',
    number: 'a number',
  }),
);

function wordOf(token: Token | undefined): string {
  return token?.kind === 'name' || token?.kind === 'operator' ? token.text : '';
}

export class ExpressionParser {
  protected readonly needs: FilterUse[] = [];
  /** The variables read by the innermost macro so far. */
  protected reads = new Set<string>();
  protected token: Token;
  /** The text of `token`, if that is a name or an operator. */
  #word: string;
  #position = 0;
  #depth = 0;

  constructor(
    private readonly tokens: readonly Token[],
    protected readonly file: string,
  ) {
    this.token = tokens[0]!;
    this.#word = wordOf(this.token);
  }

  protected here(): Location {
    return { file: this.file, line: this.token.line };
  }

  protected next(): Token {
    const { token } = this;
    if (token.kind !== 'end') this.#word = wordOf((this.token = this.tokens[++this.#position]!));
    return token;
  }

  /** Whether this name or operator is next. */
  protected sees(text: string): boolean {
    return this.#word === text;
  }

  #seesSecond(text: string): boolean {
    return wordOf(this.tokens[this.#position + 1]) === text;
  }

  protected skip(text: string, second?: string): boolean {
    if (this.#word !== text || (second !== undefined && !this.#seesSecond(second))) return false;
    this.next();
    if (second !== undefined) this.next();
    return true;
  }

  protected fail(reason: string, location = this.here()): never {
    throw new SourceError('jinja', reason, location);
  }

  protected unexpected(wanted: string): never {
    return this.fail(`expected ${wanted}, found ${TOKEN_NAMES.get(this.token.kind) ?? `'${this.token.text}'`}`);
  }

  protected expect(text: string): void {
    if (!this.skip(text)) this.unexpected(`'${text}'`);
  }

  protected name(): string {
    return this.token.kind === 'name' ? this.next().text : this.unexpected('a name');
  }

  protected nested<T>(parse: () => T): T {
    if (++this.#depth > MAX_NESTING)
      this.fail(`the template is nested more than ${MAX_NESTING} levels deep (see docs/limits.md)`);
    const result = parse();
    this.#depth--;
    return result;
  }

  /** Items with commas between them, and perhaps after the last, up to and including `closer`. */
  protected separated(closer: string, item: () => void): void {
    while (!this.skip(closer)) {
      item();
      if (!this.sees(closer) && !this.skip(',')) this.unexpected(`',' or '${closer}'`);
    }
  }

  /** One expression, or several with commas between them. */
  protected tuple(item = () => this.expression()): Expression {
    const { line } = this.token;
    const first = item();
    if (!this.sees(',')) return first;
    const items = [first];
    while (this.skip(',') && this.token.kind !== 'close' && !this.sees(')') && !this.sees('recursive'))
      items.push(item());
    return { type: 'tuple', items, file: this.file, line };
  }

  protected expression(): Expression {
    return this.nested(() => {
      const needed = this.needs.length;
      let result = this.or();
      while (this.sees('if')) {
        const at = this.#operatorPlace();
        const test = this.or();
        result = {
          type: 'conditional',
          test,
          yes: result,
          no: this.skip('else') ? this.expression() : undefined,
          ...at,
        };
        this.needs.length = needed;
      }
      return result;
    });
  }

  protected or(): Expression {
    let left = this.#and();
    while (this.sees('or')) left = { type: 'or', left, ...this.#operatorPlace(), right: this.#and() };
    return left;
  }

  #operatorPlace(): Location {
    return { file: this.file, line: this.next().line };
  }

  #and(): Expression {
    let left = this.#not();
    while (this.sees('and')) left = { type: 'and', left, ...this.#operatorPlace(), right: this.#not() };
    return left;
  }

  #not(): Expression {
    return this.sees('not')
      ? { type: 'not', ...this.#operatorPlace(), operand: this.nested(() => this.#not()) }
      : this.#compare();
  }

  #compare(): Expression {
    const left = this.#arithmetic();
    const chain: { operator: Comparison; right: Expression }[] = [];
    for (;;) {
      const operator = COMPARISONS.has(this.#word) ? (this.next().text as Comparison) : undefined;
      if (!operator && !this.skip('not', 'in')) break;
      chain.push({ operator: operator ?? 'not in', right: this.#arithmetic() });
    }
    return chain.length === 0 ? left : { type: 'compare', left, chain, file: this.file, line: left.line };
  }

  /** Takes the operators that bind more tightly than `outer`. */
  #arithmetic(outer = 0): Expression {
    let left = this.#filtered(this.#unary());
    for (let binding; (binding = BINDING.get(this.#word) ?? 0) > outer;) {
      if (this.sees('~')) {
        const items = [left];
        while (this.skip('~')) items.push(this.#arithmetic(binding));
        left = { type: 'concat', items, file: this.file, line: left.line };
      } else {
        const { text, line } = this.next();
        const right = this.#arithmetic(binding);
        left = { type: 'arithmetic', operator: text as Arithmetic, left, right, file: this.file, line };
      }
    }
    return left;
  }

  #unary(): Expression {
    if (!this.sees('-') && !this.sees('+')) return this.#postfix(this.#primary());
    return {
      type: this.sees('-') ? 'negative' : 'positive',
      ...this.#operatorPlace(),
      operand: this.nested(() => this.#unary()),
    };
  }

  #primary(): Expression {
    const { file } = this;
    const { kind, text, line } = this.token;
    if (kind === 'name') {
      const constant = CONSTANTS.get(this.next().text);
      if (constant !== undefined) return { type: 'literal', value: constant, file, line };
      this.reads.add(text);
      return { type: 'name', name: text, file, line };
    }
    if (kind === 'number') return { type: 'literal', value: this.next().value!, file, line };
    if (kind === 'string') {
      let value = '';
      while (this.token.kind === 'string') value += this.next().value as string;
      return { type: 'literal', value, file, line };
    }
    const at = this.here();
    const items: Expression[] = [];
    if (this.skip('(')) {
      const inner: Expression = this.sees(')') ? { type: 'tuple', items, ...at } : this.tuple();
      this.expect(')');
      return inner;
    }
    if (this.skip('[')) {
      this.separated(']', () => items.push(this.expression()));
      return { type: 'list', items, ...at };
    }
    if (!this.skip('{')) this.unexpected('an expression');
    this.separated('}', () => {
      items.push(this.expression());
      this.expect(':');
      items.push(this.expression());
    });
    return { type: 'dict', items, ...at };
  }

  #postfix(start: Expression): Expression {
    let owner = start;
    while (this.token.kind === 'operator') {
      const at = this.here();
      if (this.sees('(')) owner = { type: 'call', callee: owner, args: this.#arguments(), ...at };
      else if (this.skip('[')) owner = this.#subscript(owner, at);
      else if (!this.skip('.')) break;
      else if ((this.token as Token).kind === 'number') owner = { type: 'item', owner, key: this.#primary(), ...at };
      else owner = { type: 'attribute', owner, name: this.name(), ...at };
    }
    return owner;
  }

  #subscript(owner: Expression, at: Location): Expression {
    const none: Expression = { type: 'literal', value: null, ...at };
    const bound = () => (this.sees(':') || this.sees(']') ? none : this.expression());
    const key = this.sees(':') ? none : this.tuple();
    const result: Expression = this.skip(':')
      ? { type: 'slice', items: [owner, key, bound(), this.skip(':') ? bound() : none], ...at }
      : { type: 'item', owner, key, ...at };
    this.expect(']');
    return result;
  }

  #arguments(): Argument[] {
    const args: Argument[] = [];
    if (!this.skip('(')) return args;
    this.separated(')', () => {
      let label = '';
      if (this.sees('*') || this.sees('**')) label = this.next().text;
      else if (this.#seesSecond('=')) [label] = [this.name(), this.next()];
      if (label === '' && args.some((each) => each.label !== ''))
        this.fail('a positional argument cannot follow a named one');
      args.push({ label, value: this.expression() });
    });
    return args;
  }

  #filtered(start: Expression): Expression {
    for (let input = start; ;) {
      if (this.skip('|')) input = { ...this.filterUse(), input };
      else if (this.skip('is')) input = this.#test(input);
      else if (this.sees('(')) input = { type: 'call', callee: input, ...this.here(), args: this.#arguments() };
      else return input;
    }
  }

  protected filterUse(type: FilterUse['type'] = 'filter'): FilterUse {
    const at = this.here();
    let name = this.name();
    while (this.skip('.')) name += `.${this.name()}`;
    const use = {
      type,
      name,
      args: type === 'test' && !this.sees('(') ? this.#bareArgument() : this.#arguments(),
      ...at,
    };
    this.needs.push(use);
    return use;
  }

  #test(input: Expression): Expression {
    const isNegated = this.skip('not');
    const test = { ...this.filterUse('test'), input };
    return isNegated ? { type: 'not', operand: test, file: this.file, line: test.line } : test;
  }

  /** As in `n is divisibleby 3`. */
  #bareArgument(): Argument[] {
    const { kind, text } = this.token;
    const isValue = kind === 'string' || kind === 'number' || this.sees('[') || this.sees('{');
    if (!isValue && (kind !== 'name' || ['else', 'or', 'and', 'if'].includes(text))) return [];
    if (text === 'is') this.fail("tests cannot be chained with 'is'");
    return [{ label: '', value: this.#postfix(this.#primary()) }];
  }
}
