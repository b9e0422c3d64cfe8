// States as SLS files declare them, which Salt calls high data, with the place of every part.
import { formatLocation, type Location } from '../../lang/source.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { BrineError, type FailureCode } from '../../system/failure.ts';

export interface Argument {
  readonly name: string;
  readonly value: Value;
  readonly location: Location | undefined;
}

/** One module's part of an ID. */
export interface Declaration {
  readonly module: string;
  readonly location: Location | undefined;
  /** An `extend` may supply it later. */
  fun: string | undefined;
  /** In written order. Of two with one name, the later counts. */
  args: Argument[];
  /** The list as written, for `state.show_sls`. */
  readonly written: Value[];
  readonly warnings: string[];
}

export interface Block {
  readonly id: string;
  /** Undefined for states that were given as data. */
  readonly sls: string | undefined;
  readonly saltenv: string | undefined;
  readonly location: Location | undefined;
  readonly declarations: Map<string, Declaration>;
}

export interface High {
  readonly blocks: Map<string, Block>;
  readonly extensions: Block[];
  readonly exclusions: Value[];
}

export function emptyHigh(): High {
  return { blocks: new Map(), extensions: [], exclusions: [] };
}

export function at(location: Location | undefined, text: string): string {
  return location ? `${formatLocation(location)}: ${text}` : text;
}

/** Every mistake that was found in one stage of compiling. No state has run. */
export class CompileError extends BrineError {
  constructor(
    readonly messages: readonly string[],
    code: FailureCode = 'state.compile',
  ) {
    super(code, messages.join('\n'));
  }
}

export class Problems {
  readonly #messages = new Set<string>();
  #firstCode: FailureCode | undefined;

  add(location: Location | undefined, text: string, code: FailureCode = 'state.compile'): void {
    this.#firstCode ??= code;
    this.#messages.add(at(location, text));
  }

  /** Later stages would only report what follows from these. */
  stopIfAny(): void {
    if (this.#messages.size > 0) throw new CompileError([...this.#messages], this.#firstCode);
  }
}

export function* declarationsOf(high: High): Generator<[Block, Declaration]> {
  for (const block of high.blocks.values())
    for (const declaration of block.declarations.values()) yield [block, declaration];
}

export function argumentOf({ args }: Declaration, name: string): Argument | undefined {
  return args.findLast((argument) => argument.name === name);
}

/** The form in which `state.show_sls` gives it and `state.high` takes it. */
export function highToData({ blocks, extensions, exclusions }: High): Dict {
  const data = new Dict(Array.from(blocks.values(), blockToEntry));
  if (extensions.length > 0)
    data.set(
      '__extend__',
      extensions.map((block) => new Dict([blockToEntry(block)])),
    );
  if (exclusions.length > 0) data.set('__exclude__', exclusions);
  return data;
}

function blockToEntry({ id, sls, saltenv, declarations }: Block): [string, Dict] {
  const body = new Dict(Array.from(declarations.values(), ({ module, written }) => [module, written]));
  return [id, body.set('__sls__', sls ?? null).set('__env__', saltenv ?? null)];
}
