// Stands in for rendering: a template's text with a hole for each computed value, often enough to show every branch.
import type { Body, Expression, MacroDefinition, Statement, Template } from '../../lang/jinja/syntax.ts';
import { str } from '../../lang/repr.ts';
import type { Location } from '../../lang/source.ts';
import { isTruthy } from '../../lang/values.ts';
import { Assumptions, type Branch, branchOf, type Place } from './branches.ts';
import { hole, isHole } from './holes.ts';
import type { Settled } from './scan.ts';

export interface SketchLine extends Place {
  readonly text: string;
  /** The branches of its first visible character, or the innermost of any. */
  readonly branches: readonly Branch[];
}

export interface Sketches {
  readonly sketches: SketchLine[][];
  /** Branches that no sketch shows. */
  readonly unseen: Location[];
}

const MAX_SKETCHES = 64;
const MAX_LINES = 200_000;

export function sketchTemplate(template: Template, settled: Settled): Sketches {
  const [seen, wanted] = [new Set<Body>(), new Map<Body, Place>()];
  const [sketches, unseen]: [SketchLine[][], Location[]] = [[], []];
  do {
    const assumptions = new Assumptions();
    const aims = [...wanted].filter(([, { branches = [] }]) => assumptions.assume(branches));
    const sketcher = new Sketcher(settled, assumptions, seen, wanted);
    sketcher.body(template.body, []);
    sketches.push(sketcher.finish());
    // Tests that contradict each other hide a branch from every sketch.
    const [body, place] = aims[0] ?? [];
    if (body && place && !seen.has(body)) {
      seen.add(body);
      unseen.push(place);
    }
    for (const each of seen) wanted.delete(each);
  } while (wanted.size > 0 && sketches.length < MAX_SKETCHES);
  return { sketches, unseen: [...unseen, ...wanted.values()] };
}

export function plainSketch(text: string, file: string): SketchLine[] {
  return text.split('\n').map((each, index) => ({ text: each, file, line: index + 1, branches: [] }));
}

class Sketcher {
  readonly #lines: SketchLine[] = [];
  readonly #openMacros = new Set<MacroDefinition>();
  #current: SketchLine | undefined;
  /** The source line of the last text. */
  #lastLine = 0;
  #holes = 0;
  #calls = 0;

  constructor(
    private readonly settled: Settled,
    private readonly assumptions: Assumptions,
    private readonly seen: Set<Body>,
    private readonly wanted: Map<Body, Place>,
  ) {}

  finish(): SketchLine[] {
    return this.#current ? [...this.#lines, this.#current] : this.#lines;
  }

  body(body: Body, branches: readonly Branch[]): void {
    for (const node of body) this.#statement(node, branches);
  }

  #statement(node: Statement, branches: readonly Branch[]): void {
    switch (node.type) {
      case 'text':
        return this.#write(node.text, node, branches, 1);
      case 'print':
        return this.#print(node.value, node, branches);
      case 'if':
        return this.#if(node, branches);
      case 'for':
        // One round stands for all. It may be none, so the loop is a condition too.
        return this.body(node.body, [...branches, { key: `for ${node.file}:${node.line}`, holds: true }]);
      case 'with':
      case 'autoescape':
      case 'profile':
      case 'block':
        return this.body(node.body, branches);
      case 'capture':
        return node.target === undefined ? this.#hole(node, branches) : undefined;
      case 'callBlock':
      case 'include':
      case 'extends':
        return this.#hole(node, branches);
    }
  }

  #print(value: Expression, at: Location, branches: readonly Branch[]): void {
    const [known, macro] = [this.settled.values.get(value), this.settled.macros.get(value)];
    if (known !== undefined) return this.#write(str(known), at, branches, 0);
    // Only at the margin does a macro write states. Elsewhere it is one value.
    const isAtMargin = !this.#current?.text;
    if (!macro || !isAtMargin || this.#openMacros.has(macro) || ++this.#calls + this.#lines.length > MAX_LINES)
      return this.#hole(at, branches);
    this.#openMacros.add(macro);
    this.body(macro.body, [...branches, { key: `macro ${at.file}:${at.line}`, holds: true }]);
    this.#openMacros.delete(macro);
  }

  #if(node: Statement & { type: 'if' }, outer: readonly Branch[]): void {
    let before = outer;
    let chosen: [Body, readonly Branch[]] | undefined;
    const offer = (body: Body, branches: readonly Branch[], own: Branch[], { file, line }: Location) => {
      if (!chosen && this.assumptions.assume(own)) chosen = [body, branches];
      else if (body.length > 0 && !this.seen.has(body)) this.wanted.set(body, { file, line, branches });
    };
    const isDecided = node.branches.some(({ test, body }) => {
      const known = this.settled.values.get(test);
      if (known !== undefined) return isTruthy(known) && (offer(body, before, [], test), true);
      const [taken, passed] = [branchOf(test, true), branchOf(test, false)];
      offer(body, [...before, taken], [taken], test);
      before = [...before, passed];
      return false;
    });
    if (!isDecided) offer(node.otherwise, before, [], node);
    if (!chosen) return;
    this.seen.add(chosen[0]);
    this.body(...chosen);
  }

  #hole(at: Location, branches: readonly Branch[]): void {
    const text = this.#current?.text.trimStart() ?? '';
    // Holes that touch are one, so that a line of nothing else is easy to tell.
    if (isHole(text)) return;
    // After `{{-` has taken a line break away, the value most often brings its own.
    const mayBeLines = text !== '' && at.line > this.#lastLine;
    if (!mayBeLines || !text.endsWith(':')) this.#write(hole(this.#holes++), at, branches, 0);
    if (mayBeLines) this.#write(`\n ${hole(this.#holes++)}`, at, branches, 0);
  }

  #write(text: string, { file, line }: Location, branches: readonly Branch[], linesPerBreak: number): void {
    text.split('\n').forEach((piece, index) => {
      const own = { file, line: line + index * linesPerBreak, branches, text: '' };
      if (index > 0) {
        this.#lines.push(this.#current ?? own);
        this.#current = undefined;
      }
      this.#lastLine = own.line;
      const start = this.#current ?? own;
      const owner = start.text.trim() === '' ? own : start;
      const isDeeper = piece.trim() !== '' && branches.length > owner.branches.length;
      this.#current = { ...owner, branches: isDeeper ? branches : owner.branches, text: start.text + piece };
    });
  }
}
