// `file.line`.
import { defineFunction, defineState, succeeded } from '../../../contract/declare.ts';
import { type Args, p, Param } from '../../../contract/params.ts';
import { splitLines } from '../../../lang/difflib.ts';
import { compileRegex, type Regex, RegexFlag } from '../../../lang/regex.ts';
import { str } from '../../../lang/repr.ts';
import { Dict, PyError } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import {
  checkOwner,
  metadataChanges,
  modeParam,
  ownerOf,
  ownerParams,
  resolveOwner,
  setMetadata,
} from '../metadata.ts';
import { writeContent } from '../content.ts';
import { isFile, pathParam, requireAbsolute, requireStat, statOf } from '../paths.ts';
import { applyEdit, lineEndingOf, newTextFile, planEdit, readTextFile, withoutEnding } from './text-file.ts';

const MODES = ['ensure', 'insert', 'replace', 'delete'] as const;

const params = {
  content: p.text.optional(),
  match: p.text.optional(),
  mode: new Param(`one of ${MODES.join(', ')}`, (value) => MODES.find((mode) => mode === str(value).toLowerCase())),
  location: p.oneOf('start', 'end').optional(),
  before: p.text.optional(),
  after: p.text.optional(),
  show_changes: p.bool.default(true),
  backup: p.bool.default(false),
  quiet: p.bool.default(false),
  indent: p.bool.default(true),
};

type LineArgs = Args<typeof params>;

const refuse = (reason: string) => new BrineError('argument.invalid', reason);

/** A line matches if it holds the text, or the text read as a regular expression. */
export function textOrPattern(text: string, flags: number): (subject: string) => boolean {
  let regex: Regex | undefined;
  try {
    regex = compileRegex(text, flags);
  } catch (error) {
    if (!(error instanceof PyError) || error.message.includes('not supported')) throw error;
  }
  return (subject) => subject.includes(text) || regex?.search(subject) !== undefined;
}

/** The lines of a file, without their endings; each keeps its own when they are joined again. */
class Lines {
  readonly texts: string[];
  readonly #endings: string[];
  readonly #usual: string;

  constructor(
    text: string,
    private readonly args: LineArgs,
  ) {
    const lines = splitLines(text);
    this.texts = lines.map(withoutEnding);
    this.#endings = lines.map((line, index) => line.slice(this.texts[index]!.length));
    this.#usual = lineEndingOf(text);
  }

  matching(pattern: string | undefined): number[] {
    const matches = pattern ? textOrPattern(pattern, RegexFlag.DOTALL) : () => false;
    return this.texts.flatMap((text, index) => (matches(this.#endings[index] ? `${text}\n` : text) ? [index] : []));
  }

  anchor(which: 'before' | 'after'): number | undefined {
    const found = this.matching(this.args[which]);
    if (found.length > 1) throw refuse(`'${which}' matches ${found.length} lines, and must match one`);
    return found[0];
  }

  /** Whether the content, which may be several lines, starts or ends at a position. */
  holdsContent(position: number, side: 'from' | 'until'): boolean {
    const wanted = this.#content().split('\n');
    const start = side === 'from' ? position : position - wanted.length;
    return wanted.every((line, index) => this.texts[start + index]?.trim() === line.trim());
  }

  /** `model` is the line whose indentation the content takes. */
  put(position: number, model: number | undefined, replaced = 0): void {
    const modelLine = model === undefined || !this.args.indent ? undefined : this.texts[model];
    const content =
      modelLine === undefined ? this.#content() : /^[ \t]*/.exec(modelLine)![0] + this.#content().trimStart();
    const endsBare =
      position + replaced === this.texts.length && this.#endings.at(-1) === '' && !this.args.content?.endsWith('\n');
    if (this.#endings[position - 1] === '') this.#endings[position - 1] = this.#usual;
    this.texts.splice(position, replaced, content);
    this.#endings.splice(position, replaced, endsBare ? '' : replaced ? this.#usual : '\n');
  }

  without(text: string): string {
    return this.texts.map((line, index) => (line === text ? '' : line + this.#endings[index])).join('');
  }

  toString(): string {
    return this.texts.map((line, index) => line + this.#endings[index]).join('');
  }

  #content(): string {
    const { content = '' } = this.args;
    return content.endsWith('\n') ? withoutEnding(content) : content.trimEnd();
  }
}

export function editLines(text: string, args: LineArgs): string {
  const { mode, content, location } = args;
  if (content === undefined && mode !== 'delete') throw refuse(`mode ${mode} needs content`);
  const lines = new Lines(text, args);
  if (mode === 'delete' || mode === 'replace') {
    const [first] = lines.matching(
      args.match || (args.before === undefined && args.after === undefined ? content : undefined),
    );
    if (first === undefined) return text;
    if (mode === 'delete') return lines.without(lines.texts[first]!);
    lines.put(first, first, 1);
  } else if (mode === 'insert' && location === 'start') {
    if (!lines.holdsContent(0, 'from')) lines.put(0, undefined);
  } else if (mode === 'insert' && location === 'end') {
    const end = lines.texts.length;
    if (!lines.holdsContent(end, 'until')) lines.put(end, text.endsWith('\n') ? undefined : end - 1);
  } else {
    placeByAnchors(lines, mode);
  }
  return lines.toString();
}

function placeByAnchors(lines: Lines, mode: 'insert' | 'ensure'): void {
  const [after, before] = [lines.anchor('after'), lines.anchor('before')];
  if (mode === 'ensure' && after !== undefined && before !== undefined) {
    const between = before - after - 1;
    if (
      between > 0 &&
      lines.texts.some((_, index) => index > after && index < before && lines.holdsContent(index, 'from'))
    )
      return;
    if (between < 0 || between > 1) throw refuse("'before' must be one or two lines below 'after'");
    lines.put(after + 1, after, between);
  } else if (before !== undefined) {
    if (!lines.holdsContent(before, 'until')) lines.put(before, mode === 'ensure' ? Math.max(before - 1, 0) : before);
  } else if (after !== undefined) {
    if (!lines.holdsContent(after + 1, 'from')) lines.put(after + 1, after);
  } else {
    throw refuse(
      `mode ${mode} needs a line that matches 'before' or 'after'${mode === 'insert' ? ", or a 'location'" : ''}`,
    );
  }
}

/** `backup: True` names the copy after the local time. */
function editOptions({ backup, show_changes }: LineArgs) {
  const now = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  return { show_changes, backup: backup ? `.${now.toISOString().slice(0, 19).replace(/[T:]/g, '-')}` : '' };
}

export const lineState = defineState({
  name: 'file.line',
  doc: 'Inserts, replaces, deletes or ensures one line of a file.',
  example: '/etc/app.conf:\n  file.line:\n    - mode: ensure\n    - after: ^\\[main\\]\n    - content: debug = false',
  params: { name: pathParam, ...params, create: p.bool.default(false), ...ownerParams, file_mode: modeParam },
  plan(context, args) {
    const wanted = { ...ownerOf(args), mode: args.file_mode };
    checkOwner(context, wanted);
    const file = !statOf(requireAbsolute(args.name)) && args.create ? newTextFile(args.name) : readTextFile(args.name);
    const edit = planEdit(file, editLines(file.text, args), editOptions(args));
    const others = file.stats ? metadataChanges(file.stats, wanted) : new Dict([['new', args.name]]);
    if (others.size === 0) return edit;
    const changes = 'apply' in edit ? edit.changes : others;
    return {
      comment: `${args.name} would be changed`,
      changes,
      async apply() {
        if (!file.stats)
          writeContent(file.path, Buffer.alloc(0), undefined, { ...resolveOwner(wanted), mode: wanted.mode });
        setMetadata(file.path, requireStat(file.path), wanted);
        if ('apply' in edit) await edit.apply();
        return succeeded(`${args.name} changed`, changes);
      },
    };
  },
});

export const lineFunction = defineFunction({
  name: 'file.line',
  doc: 'Inserts, replaces, deletes or ensures one line of a file. Returns the diff, or False.',
  example: "file.line /etc/app.conf 'debug = false' match=^debug mode=replace",
  params: { path: pathParam, ...params },
  run(_, args) {
    if (args.quiet && !isFile(args.path)) return false;
    const file = readTextFile(args.path);
    return applyEdit(file, editLines(file.text, args), editOptions(args)) || false;
  },
});
