// What `import ... from 'brinestack/extension'` gives a JavaScript or TypeScript extension. See docs/extensions.md.

export type Data = null | boolean | number | bigint | string | Uint8Array | Data[] | DataObject;
export interface DataObject {
  [key: string]: Data | undefined;
}
type MaybePromise<T> = T | Promise<T>;

export interface Context {
  /** The minion's id. */
  readonly id: string;
  readonly saltenv: string;
  readonly grains: DataObject;
  readonly pillar: DataObject;
  readonly opts: DataObject;
  readonly log: Record<'debug' | 'info' | 'warning' | 'error', (message: string) => void>;
  /** Calls any function, built in or not. It rejects with a `Failure`. */
  call(name: string, args?: Data[], named?: DataObject): Promise<Data>;
}

/** Throw it to fail with one of the codes in docs/failures.md. */
export class Failure extends Error {
  readonly code: string;
  constructor(code: string, message: string);
}

export interface Param<T> {
  /** Undefined when left out. */
  optional(): Param<T | undefined>;
  default(value: T & Data): Param<T>;
  keywordOnly(): Param<T>;
}

export type Params = Readonly<Record<string, Param<unknown>>>;
export type Args<P extends Params> = { readonly [Name in keyof P]: P[Name] extends Param<infer T> ? T : never };

export const p: {
  readonly value: Param<Data>;
  readonly text: Param<string>;
  readonly bool: Param<boolean>;
  readonly number: Param<number>;
  readonly int: Param<number>;
  readonly list: Param<Data[]>;
  readonly dict: Param<DataObject>;
  /** One text or a list of them. */
  readonly textList: Param<string[]>;
  /** Every further positional argument. */
  readonly rest: Param<Data[]>;
  /** Every named argument that is not declared. */
  readonly keywords: Param<DataObject>;
  oneOf<const Choice extends string>(...choices: Choice[]): Param<Choice>;
};

interface Declaration<P extends Params> {
  /** With its module, which is the name of the file: `shop.open`. */
  readonly name: string;
  readonly doc: string;
  readonly example: string;
  /** In positional order. */
  readonly params: P;
}

export interface FunctionDeclaration<P extends Params = Params> extends Declaration<P> {
  run(context: Context, args: Args<P>): MaybePromise<Data | void>;
}

export interface Outcome {
  readonly result: boolean;
  readonly comment: string;
  readonly changes: DataObject;
  /** The failure code, if it failed. */
  readonly code?: string;
}

/** What a state would do. Only the engine calls `apply`, and never in a dry run. */
export interface Plan {
  readonly comment: string;
  readonly changes: DataObject;
  apply(): MaybePromise<Outcome>;
}

export interface StateDeclaration<P extends Params = Params> extends Declaration<P> {
  /** A run that resumes after a crash does not check it again. */
  readonly unsafeToRepeat?: boolean;
  /** Observes, and changes nothing. */
  plan(context: Context, args: Args<P>): MaybePromise<Outcome | Plan>;
  /** The reaction to `watch` and `listen`. */
  react?(context: Context, args: Args<P>): MaybePromise<Outcome | Plan>;
}

export function defineFunction<P extends Params>(declaration: FunctionDeclaration<P>): FunctionDeclaration<P>;
export function defineState<P extends Params>(declaration: StateDeclaration<P>): StateDeclaration<P>;
export function succeeded(comment: string, changes?: DataObject): Outcome;
export function failed(code: string, comment: string, changes?: DataObject): Outcome;

/** `export const grains`, in `_grains`. */
export type Grains = (context: Context) => MaybePromise<DataObject>;
/** `export const pillar`, in `_pillar`. `options` is what follows its name under `ext_pillar`. */
export type Pillar = (context: Context, options: Data) => MaybePromise<DataObject>;
/** `export const beacon`, in `_beacons`. Each report is an event, whose tag ends with the report's `tag`. */
export type Beacon = (context: Context, config: DataObject) => MaybePromise<DataObject[]>;
/** `export const returner` for results, or `eventReturner` for `{tag, data}`, in `_returners`. */
export type Returner = (context: Context, item: DataObject) => MaybePromise<void>;
