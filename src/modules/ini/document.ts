// An INI file that keeps its comments and order, and is written in Salt's layout.
import { str } from '../../lang/repr.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { openText, saveIfChanged } from '../file/edits/configured.ts';
import { lineEndingOf, type TextFile } from '../file/edits/text-file.ts';

/** Without a key, `value` is a comment or any other line. */
interface Line {
  readonly key?: string;
  readonly indent?: string;
  value: string;
}

/** The options above the first section. */
export const TOP = '';

export class IniDocument {
  readonly #sections = new Map<string, Line[]>([[TOP, []]]);
  readonly #file: TextFile;

  constructor(
    path: string,
    private readonly separator: string,
  ) {
    this.#file = openText(path);
    let lines = this.#sections.get(TOP)!;
    for (const text of this.#file.text.replace(/^\uFEFF/, '').split(/\r?\n/)) {
      const header = /^\s*\[(.+)\]\s*$/.exec(text)?.[1];
      const [last, indent] = [lines.at(-1), /^\s*/.exec(text)![0]];
      if (header !== undefined) lines = this.#linesOf(header);
      else if (/^\s*([#;]|$)/.test(text)) lines.push({ value: text });
      else if (last?.key !== undefined && indent.length > last.indent!.length) last.value += `\n${text}`;
      else lines.push(this.#parseOption(text) ?? { value: text });
    }
    for (const each of this.#sections.values()) {
      const isBlank = (line?: Line) => line && line.key === undefined && !line.value.trim();
      while (isBlank(each.at(-1))) each.pop();
      while (isBlank(each[0])) each.shift();
    }
  }

  #parseOption(text: string): Line | undefined {
    const indent = /^\s*/.exec(text)![0];
    const at = text.indexOf(this.separator, indent.length + 1);
    return at < 0
      ? undefined
      : { key: text.slice(0, at).trim(), indent, value: text.slice(at + this.separator.length).trim() };
  }

  #linesOf(section: string): Line[] {
    if (!this.#sections.has(section)) this.#sections.set(section, []);
    return this.#sections.get(section)!;
  }

  has(section: string): boolean {
    return this.#sections.has(section);
  }

  options(section: string): Dict {
    return new Dict(
      this.#sections.get(section)?.flatMap(({ key, value }) => (key === undefined ? [] : [[key, value] as const])),
    );
  }

  toDict(): Dict {
    const named = [...this.#sections.keys()].filter((name) => name !== TOP);
    return new Dict([...this.options(TOP), ...named.map((name) => [name, this.options(name)] as const)]);
  }

  /** Dicts are sections, and anything else is an option above them. Returns what changed. */
  update(wanted: Dict, section = TOP): Dict {
    const changes = new Dict();
    for (const [key, value] of wanted) {
      const change =
        value instanceof Dict && section === TOP
          ? this.#updateSection(str(key), value)
          : this.#set(section, str(key), str(value));
      if (change) changes.set(str(key), change);
    }
    return changes;
  }

  #updateSection(name: string, options: Dict): Dict | undefined {
    if (!/^.+$/.test(name)) throw new BrineError('argument.invalid', `${JSON.stringify(name)} cannot name a section`);
    const isNew = !this.has(name);
    this.#linesOf(name);
    const changes = this.update(options, name);
    return isNew ? dict({ before: null, after: this.options(name) }) : changes.size > 0 ? changes : undefined;
  }

  #set(section: string, key: string, given: string): Dict | undefined {
    if (!/^[^\s#;[].*$/.test(key) || key.includes(this.separator))
      throw new BrineError('argument.invalid', `${JSON.stringify(key)} cannot name an option`);
    if (/\n\s*([#;]|\[.+\]\s*$)/m.test(given.trim()))
      throw new BrineError(
        'argument.invalid',
        `a line in the value of '${key}' would be read as a comment or a section`,
      );
    const lines = this.#linesOf(section);
    const present = lines.findLast((line) => line.key === key);
    const indent = (present ?? lines.findLast((line) => line.key !== undefined))?.indent ?? '';
    // Further lines are indented, or they would be read as options or sections.
    const value = given
      .trim()
      .replace(/\n+(\s*)/g, (_, own: string) => `\n${own.length > indent.length ? own : `${indent}  `}`);
    if (present?.value === value) return undefined;
    const change = dict({ before: present?.value ?? null, after: value });
    const disabled = lines.findIndex(
      (line) =>
        line.key === undefined &&
        /^#/.test(line.value) &&
        this.#parseOption(line.value.replace(/^#+/, ''))?.key === key,
    );
    if (present) present.value = value;
    else lines[disabled < 0 ? lines.length : disabled] = { key, indent, value };
    return change;
  }

  /** Returns its value, or None. */
  removeOption(section: string, key: string): Value {
    const old = this.options(section).get(key) ?? null;
    if (old !== null)
      this.#sections.set(
        section,
        this.#linesOf(section).filter((line) => line.key !== key),
      );
    return old;
  }

  removeSection(section: string): Dict | null {
    const old = section !== TOP && this.has(section) ? this.options(section) : null;
    if (old) this.#sections.delete(section);
    return old;
  }

  save(): void {
    const separator = this.separator === ' ' ? ' ' : ` ${this.separator} `;
    const blocks = Array.from(this.#sections, ([name, lines]) => [
      ...(name === TOP ? [] : [`[${name}]`]),
      ...lines.map(({ key, indent, value }) => (key === undefined ? value : `${indent}${key}${separator}${value}`)),
    ]);
    const text = blocks.flatMap((lines) => (lines.length > 0 ? `${lines.join('\n')}\n` : [])).join('\n');
    saveIfChanged(this.#file, text.replaceAll('\n', lineEndingOf(this.#file.text)));
  }
}
