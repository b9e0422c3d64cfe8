// The options that shape a template's syntax, and the tree that it is parsed into.
import type { Arithmetic } from '../python/operators.ts';
import type { Location } from '../source.ts';
import type { Value } from '../values.ts';

/** Named as in Salt's `jinja_env` setting. */
export const DEFAULT_SYNTAX = {
  block_start_string: '{%',
  block_end_string: '%}',
  variable_start_string: '{{',
  variable_end_string: '}}',
  comment_start_string: '{#',
  comment_end_string: '#}',
  line_statement_prefix: '',
  line_comment_prefix: '',
  trim_blocks: false,
  lstrip_blocks: false,
  newline_sequence: '\n',
  keep_trailing_newline: false,
};

export type Syntax = Readonly<typeof DEFAULT_SYNTAX>;

export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in';

export interface Argument {
  /** A name, `*`, `**`, or '' for a positional argument. */
  readonly label: string;
  readonly value: Expression;
}

export interface FilterUse extends Location {
  readonly type: 'filter' | 'test';
  readonly name: string;
  readonly args: readonly Argument[];
}

export interface Call extends Location {
  readonly type: 'call';
  readonly callee: Expression;
  readonly args: readonly Argument[];
}

export type Expression =
  | Call
  | (FilterUse & { readonly input: Expression })
  | (Location &
      Readonly<
        | { type: 'literal'; value: Value }
        | { type: 'name'; name: string }
        | { type: 'list' | 'tuple'; items: Expression[] }
        | { type: 'concat'; items: Expression[] }
        /** Keys and values take turns. */
        | { type: 'dict'; items: Expression[] }
        | { type: 'attribute'; owner: Expression; name: string }
        | { type: 'item'; owner: Expression; key: Expression }
        | { type: 'slice'; items: [owner: Expression, start: Expression, stop: Expression, step: Expression] }
        | { type: 'not' | 'negative' | 'positive'; operand: Expression }
        | { type: 'and' | 'or'; left: Expression; right: Expression }
        | { type: 'arithmetic'; operator: Arithmetic; left: Expression; right: Expression }
        | { type: 'compare'; left: Expression; chain: { operator: Comparison; right: Expression }[] }
        | { type: 'conditional'; test: Expression; yes: Expression; no: Expression | undefined }
      >);

export type Target = string | Target[] | { readonly namespace: string; readonly name: string };

export type Body = readonly Statement[];

export interface MacroDefinition extends Location {
  readonly name: string;
  readonly params: readonly { readonly name: string; readonly fallback: Expression | undefined }[];
  readonly body: Body;
  /** Every variable that the body reads. `varargs`, `kwargs` and `caller` among them change what it accepts. */
  readonly reads: ReadonlySet<string>;
}

export interface ForLoop extends Location {
  readonly type: 'for';
  readonly target: Target;
  readonly items: Expression;
  readonly test: Expression | undefined;
  readonly isRecursive: boolean;
  readonly body: Body;
  readonly otherwise: Body;
}

export interface Block extends Location {
  readonly type: 'block';
  readonly name: string;
  readonly isScoped: boolean;
  readonly isRequired: boolean;
  readonly body: Body;
}

export interface Load extends Location {
  readonly template: Expression;
  readonly withContext: boolean;
}

export type Statement =
  | ForLoop
  | Block
  | (Load & { readonly type: 'include'; readonly ignoreMissing: boolean })
  /** With a filter, it is Salt's `import_yaml` or one of its kin. */
  | (Load & { readonly type: 'import'; readonly target: string; readonly filter: FilterUse | undefined })
  | (Load & { readonly type: 'from'; readonly names: readonly (readonly [name: string, alias: string])[] })
  | (Location &
      Readonly<
        | { type: 'text'; text: string }
        | { type: 'print' | 'do'; value: Expression }
        | { type: 'if'; branches: { test: Expression; body: Body }[]; otherwise: Body }
        | { type: 'set'; target: Target; value: Expression }
        /** A set block, or without a target a filter block. */
        | { type: 'capture'; target: Target | undefined; filters: FilterUse[]; body: Body }
        | { type: 'macro'; macro: MacroDefinition }
        | { type: 'callBlock'; call: Call; caller: MacroDefinition }
        | { type: 'with'; targets: Target[]; values: Expression[]; body: Body }
        | { type: 'autoescape' | 'profile'; value: Expression; body: Body }
        | { type: 'extends'; template: Expression }
        | { type: 'break' | 'continue' }
      >);

export interface Template {
  readonly file: string;
  readonly body: Body;
  readonly blocks: ReadonlyMap<string, Block>;
  /** Filters and tests that no condition guards: they must exist even if they are never reached. */
  readonly needs: readonly FilterUse[];
}

const keys = new WeakMap<Syntax, string>();

/** The same text for equal options. */
export function keyOf(syntax: Syntax): string {
  let key = keys.get(syntax);
  if (key === undefined) keys.set(syntax, (key = JSON.stringify(syntax)));
  return key;
}
