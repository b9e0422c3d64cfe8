// Parses a template's tags, Salt's own among them.
import type { Location } from '../source.ts';
import { didYouMean } from '../suggest.ts';
import { tokenize } from './lexer.ts';
import { CONSTANTS, ExpressionParser } from './parse-expression.ts';
import {
  type Block,
  type Body,
  type Expression,
  type FilterUse,
  keyOf,
  type MacroDefinition,
  type Statement,
  type Syntax,
  type Target,
  type Template,
} from './syntax.ts';

const CACHED_CHARACTERS = 8 * 2 ** 20;
const cache = new Map<string, { readonly source: string; readonly template: Template }>();
let cachedCharacters = 0;

/** Trees are never changed, so a file is parsed once for as long as its text stays the same. */
export function parseTemplate(source: string, file: string, syntax: Syntax): Template {
  const key = `${keyOf(syntax)}\0${file}`;
  const known = cache.get(key);
  if (known?.source === source) return known.template;
  const template = new Parser(tokenize(source, file, syntax), file).template();
  cachedCharacters += key.length + source.length;
  if (cachedCharacters > CACHED_CHARACTERS) {
    cache.clear();
    cachedCharacters = key.length + source.length;
  }
  cache.set(key, { source, template });
  return template;
}

type TagParser = (parser: Parser, at: Location, tag: string) => Statement;

class Parser extends ExpressionParser {
  static readonly #tags: ReadonlyMap<string, TagParser> = new Map(
    Object.entries<TagParser>({
      autoescape: (parser, at) => ({
        type: 'autoescape',
        value: parser.expression(),
        body: parser.#enclosed('autoescape', at),
        ...at,
      }),
      block: (parser, at) => parser.#block(at),
      break: (parser, at) => parser.#loopControl('break', at),
      call: (parser, at) => parser.#callBlock(at),
      continue: (parser, at) => parser.#loopControl('continue', at),
      do: (parser, at) => ({ type: 'do', value: parser.tuple(), ...at }),
      extends: (parser, at) => ({ type: 'extends', template: parser.expression(), ...at }),
      filter: (parser, at) => {
        const filters = [parser.filterUse(), ...parser.#filters()];
        return { type: 'capture', target: undefined, filters, body: parser.#enclosed('filter', at), ...at };
      },
      for: (parser, at) => parser.#for(at),
      from: (parser, at) => parser.#from(at),
      if: (parser, at) => parser.#if(at),
      import: (parser, at, tag) => parser.#import(at, tag),
      import_json: (parser, at, tag) => parser.#import(at, tag),
      import_text: (parser, at, tag) => parser.#import(at, tag),
      import_yaml: (parser, at, tag) => parser.#import(at, tag),
      include: (parser, at) => {
        const template = parser.expression();
        return {
          type: 'include',
          template,
          ignoreMissing: parser.skip('ignore', 'missing'),
          withContext: parser.#withContext() ?? true,
          ...at,
        };
      },
      load_json: (parser, at, tag) => parser.#load(at, tag),
      load_text: (parser, at, tag) => parser.#load(at, tag),
      load_yaml: (parser, at, tag) => parser.#load(at, tag),
      macro: (parser, at) => ({
        type: 'macro',
        macro: parser.#macro('macro', parser.#variable(), parser.#params(), at),
        ...at,
      }),
      print: (parser, at) => {
        const value = parser.tuple();
        return { type: 'print', value: value.type === 'tuple' ? { ...value, type: 'concat' } : value, ...at };
      },
      profile: (parser, at) => {
        parser.expect('as');
        return { type: 'profile', value: parser.expression(), body: parser.#enclosed('profile', at), ...at };
      },
      set: (parser, at) => parser.#set(at),
      with: (parser, at) => parser.#with(at),
    }),
  );

  readonly #blocks = new Map<string, Block>();
  #isInLoop = false;

  template(): Template {
    return { file: this.file, body: this.#statements(), blocks: this.#blocks, needs: this.needs };
  }

  #close(): void {
    if (this.token.kind !== 'close') this.unexpected('the end of the tag');
    this.next();
  }

  /** Stops before the name of a tag that is one of `open.enders`. */
  #statements(open?: { readonly tag: string; readonly at: Location; readonly enders: readonly string[] }): Body {
    const body: Statement[] = [];
    const stillOpen = () => `'${open?.tag}' on line ${open?.at.line} needs '${open?.enders.at(-1)}'`;
    for (;;) {
      const { file } = this;
      const { kind, text, line } = this.next();
      if (kind === 'end') return open ? this.fail(`the template ends, but ${stillOpen()}`, open.at) : body;
      if (kind === 'text') {
        body.push({ type: 'text', text, file, line });
        continue;
      }
      if (kind === 'print') {
        body.push({ type: 'print', value: this.tuple(), file, line });
      } else {
        const at = { file, line };
        if (open?.enders.some((ender) => this.sees(ender))) return body;
        const tag = this.name();
        const parse = Parser.#tags.get(tag);
        if (!parse && /^(end|else$|elif$)/.test(tag))
          this.fail(`unexpected '${tag}': ${open ? stillOpen() : 'nothing is open'}`, at);
        if (!parse)
          this.fail(
            `there is no tag '${tag}'.${didYouMean(tag, [...Parser.#tags.keys(), ...(open?.enders ?? [])])}`,
            at,
          );
        body.push(this.nested(() => parse(this, at, tag)));
      }
      this.#close();
    }
  }

  #body(tag: string, at: Location, ...enders: string[]): Body {
    this.skip(':');
    this.#close();
    return this.#statements({ tag, at, enders });
  }

  #enclosed(tag: string, at: Location, ender = `end${tag}`): Body {
    const body = this.#body(tag, at, ender);
    this.next();
    return body;
  }

  #inLoop(isInLoop: boolean, parse: () => Body): Body {
    const outer = this.#isInLoop;
    this.#isInLoop = isInLoop;
    const body = parse();
    this.#isInLoop = outer;
    return body;
  }

  #variable(): string {
    if (CONSTANTS.has(this.token.text)) this.unexpected('the name of a variable');
    return this.name();
  }

  #target(): Target {
    const one = (): Target => {
      if (!this.skip('(')) {
        const name = this.#variable();
        return this.skip('.') ? { namespace: name, name: this.name() } : name;
      }
      const inner = this.nested(() => this.#target());
      this.expect(')');
      return inner;
    };
    const targets = [one()];
    if (!this.sees(',')) return targets[0]!;
    while (this.skip(',') && !this.sees('in') && !this.sees(')') && !this.sees('=')) targets.push(one());
    return targets;
  }

  #filters(): FilterUse[] {
    const filters: FilterUse[] = [];
    while (this.skip('|')) filters.push(this.filterUse());
    return filters;
  }

  #set(at: Location): Statement {
    const target = this.#target();
    if (this.skip('=')) return { type: 'set', target, value: this.tuple(), ...at };
    return { type: 'capture', target, filters: this.#filters(), body: this.#enclosed('set', at), ...at };
  }

  #load(at: Location, tag: string): Statement {
    this.expect('as');
    const filters: FilterUse[] = [{ type: 'filter', name: tag, args: [], ...at }];
    return { type: 'capture', target: this.#target(), filters, body: this.#enclosed(tag, at, 'endload'), ...at };
  }

  #if(at: Location): Statement {
    const needed = this.needs.length;
    const branches: { test: Expression; body: Body }[] = [];
    do branches.push({ test: this.tuple(() => this.or()), body: this.#body('if', at, 'elif', 'else', 'endif') });
    while (this.skip('elif'));
    const otherwise = this.next().text === 'else' ? this.#enclosed('if', at) : [];
    this.needs.length = needed;
    return { type: 'if', branches, otherwise, ...at };
  }

  #for(at: Location): Statement {
    const target = this.#target();
    this.expect('in');
    const items = this.tuple(() => this.or());
    const test = this.skip('if') ? this.expression() : undefined;
    const isRecursive = this.skip('recursive');
    const body = this.#inLoop(true, () => this.#body('for', at, 'else', 'endfor'));
    const otherwise = this.next().text === 'else' ? this.#enclosed('for', at) : [];
    return { type: 'for', target, items, test, isRecursive, body, otherwise, ...at };
  }

  #loopControl(type: 'break' | 'continue', at: Location): Statement {
    return this.#isInLoop ? { type, ...at } : this.fail(`'${type}' is outside a loop`, at);
  }

  #with(at: Location): Statement {
    const [targets, values]: [Target[], Expression[]] = [[], []];
    while (this.token.kind !== 'close') {
      if (targets.length > 0) this.expect(',');
      targets.push(this.#target());
      this.expect('=');
      values.push(this.expression());
    }
    return { type: 'with', targets, values, body: this.#enclosed('with', at), ...at };
  }

  #block(at: Location): Statement {
    const name = this.name();
    const [isScoped, isRequired] = [this.skip('scoped'), this.skip('required')];
    const body = this.#inLoop(false, () => this.#enclosed('block', at));
    this.skip(name);
    if (this.#blocks.has(name)) this.fail(`the block '${name}' is defined twice`, at);
    const block: Block = { type: 'block', name, isScoped, isRequired, body, ...at };
    this.#blocks.set(name, block);
    return block;
  }

  #params(): MacroDefinition['params'] {
    const params: MacroDefinition['params'][number][] = [];
    this.expect('(');
    this.separated(')', () => {
      const name = this.#variable();
      const fallback = this.skip('=') ? this.expression() : undefined;
      if (!fallback && params.at(-1)?.fallback)
        this.fail(`the parameter '${name}' needs a default, as the one before it has`);
      params.push({ name, fallback });
    });
    return params;
  }

  #macro(tag: string, name: string, params: MacroDefinition['params'], at: Location): MacroDefinition {
    const [outer, reads] = [this.reads, new Set<string>()];
    this.reads = reads;
    const body = this.#inLoop(false, () => this.#enclosed(tag, at));
    for (const variable of reads) outer.add(variable);
    this.reads = outer;
    return { name, params, body, reads, ...at };
  }

  #callBlock(at: Location): Statement {
    const params = this.sees('(') ? this.#params() : [];
    const call = this.expression();
    if (call.type !== 'call') this.fail("'call' must be followed by a call of a macro", at);
    return { type: 'callBlock', call, caller: this.#macro('call', 'caller', params, at), ...at };
  }

  #withContext(): boolean | undefined {
    if (this.skip('with', 'context')) return true;
    return this.skip('without', 'context') ? false : undefined;
  }

  #import(at: Location, tag: string): Statement {
    const template = this.expression();
    this.expect('as');
    const filter: FilterUse | undefined =
      tag === 'import' ? undefined : { type: 'filter', name: tag.replace('import', 'load'), args: [], ...at };
    return {
      type: 'import',
      template,
      target: this.#variable(),
      filter,
      withContext: this.#withContext() ?? false,
      ...at,
    };
  }

  #from(at: Location): Statement {
    const template = this.expression();
    this.expect('import');
    const names: [string, string][] = [];
    let withContext = this.#withContext();
    while (withContext === undefined) {
      const name = this.#variable();
      if (name.startsWith('_')) this.fail(`'${name}' cannot be imported, since its name starts with an underscore`);
      names.push([name, this.skip('as') ? this.#variable() : name]);
      withContext = this.skip(',') ? this.#withContext() : (this.#withContext() ?? false);
    }
    return { type: 'from', template, names, withContext, ...at };
  }
}
