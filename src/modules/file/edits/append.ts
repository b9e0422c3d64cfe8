// `file.append`, `file.prepend` and `file.write`.
import { appendFileSync, truncateSync } from 'node:fs';
import {
  defineFunction,
  defineState,
  type Outcome,
  type Plan,
  type StateContext,
  succeeded,
} from '../../../contract/declare.ts';
import { type Args, p } from '../../../contract/params.ts';
import { splitLines, unifiedDiff } from '../../../lang/difflib.ts';
import { decodeLossless, showStrayBytes } from '../../../lang/encodings.ts';
import { RegexFlag } from '../../../lang/regex.ts';
import { str } from '../../../lang/repr.ts';
import { asList, dict } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { readRange } from '../../../system/ranges.ts';
import { diffTexts } from '../content.ts';
import { ensureParent } from '../metadata.ts';
import { pathParam, realPath, requireAbsolute, requireStat, statOf } from '../paths.ts';
import { addedTextParams, readAddedTexts } from './added-text.ts';
import { textOrPattern } from './line.ts';
import {
  newTextFile,
  readBounded,
  readTextFile,
  saveText,
  type TextFile,
  withFinalNewline,
  withoutEnding,
} from './text-file.ts';

const params = { name: pathParam, text: p.value.default(null), makedirs: p.bool.default(false), ...addedTextParams };

const bareLines = (text: string) => splitLines(text).map(withoutEnding);

/** Whether whole lines of the text have the chunk's words, with any white space, or none, between them. */
function holdsLines(text: string, chunk: string): boolean {
  // Word by word, since a long chunk would make an expression too large to compile.
  const words = chunk.match(/[^ \t\r\n]+/g) ?? [];
  const [space, lineEnd] = [/\s*/y, /[ \t]*$/my];
  const after = (pattern: RegExp, position: number) => {
    pattern.lastIndex = position;
    return pattern.test(text) ? pattern.lastIndex : -1;
  };
  for (const indent of text.matchAll(/^[ \t]*/gm)) {
    let position = indent.index + indent[0].length;
    const fits = words.every((word, index) => {
      const start = index === 0 ? position : after(space, position);
      position = start + word.length;
      return text.startsWith(word, start);
    });
    if (fits && after(lineEnd, position) >= 0) return true;
  }
  return false;
}

async function planAddition(
  context: StateContext,
  args: Args<typeof params>,
  edit: (file: TextFile, chunks: readonly string[]) => { text: string; diff: string },
): Promise<Outcome | Plan> {
  const { name } = args;
  const file = statOf(requireAbsolute(name)) ? readTextFile(name) : newTextFile(name);
  const sourced = await readAddedTexts(context, args);
  if (sourced.length === 0 && args.text === null)
    throw new BrineError('argument.invalid', 'there is nothing to add: give text, source or sources');
  const { text, diff } = edit(file, sourced.length > 0 ? sourced : asList(args.text).map(str));
  if (file.stats && text === file.text) return succeeded(`File ${name} is in the correct state`);
  return {
    comment: `File ${name} would be updated`,
    changes: file.stats ? dict({ diff }) : dict({ new: name }),
    apply() {
      ensureParent(file.path, args.makedirs);
      saveText(file, text);
      return succeeded(`File ${name} updated`, diff ? dict({ diff }) : dict({ new: name }));
    },
  };
}

function joinLines(chunks: readonly string[]): string {
  return chunks
    .flatMap(bareLines)
    .map((line) => `${line}\n`)
    .join('');
}

export const appendStates = [
  defineState({
    name: 'file.append',
    doc: 'Adds text to the end of a file, unless it is already somewhere in the file.',
    example: '/etc/security/limits.conf:\n  file.append:\n    - text: app soft nofile 65536',
    params: { ...params, ignore_whitespace: p.bool.default(true) },
    plan: (context, args) =>
      planAddition(context, args, ({ text: old }, chunks) => {
        const isHeld = (chunk: string) =>
          args.ignore_whitespace ? holdsLines(old, chunk) : textOrPattern(chunk, RegexFlag.MULTILINE)(old);
        const added = joinLines(chunks.filter((chunk) => !isHeld(chunk)));
        const text = added ? withFinalNewline(old) + added : old;
        // Salt lays this one diff out differently, with a blank line after each header.
        return { text, diff: showStrayBytes(unifiedDiff(bareLines(old), bareLines(text)).join('\n')) };
      }),
  }),
  defineState({
    name: 'file.prepend',
    doc: 'Adds text to the start of a file, unless it is already somewhere in it (with header: at its very start).',
    example: "/etc/motd:\n  file.prepend:\n    - text: 'Managed by Brine'\n    - header: True",
    params: { ...params, header: p.bool.default(false) },
    plan: (context, args) =>
      planAddition(context, args, ({ text: old }, chunks) => {
        const added = joinLines(args.header ? chunks : chunks.filter((chunk) => !holdsLines(old, chunk)));
        const text = withFinalNewline(old).replaceAll('\r\n', '\n').startsWith(added) ? old : added + old;
        return { text, diff: diffTexts(old, text) };
      }),
  }),
];

function writer(name: string, doc: string, verb: string, write: (path: string, lines: string) => void) {
  return defineFunction({
    name,
    doc,
    example: `${name} /etc/motd 'first line' 'second line'`,
    params: { path: pathParam, lines: p.rest, args: p.value.optional().keywordOnly() },
    run(_, { path, lines, args }) {
      const all = args === undefined ? lines : asList(args);
      write(path, all.map((line) => `${str(line)}\n`).join(''));
      return `${verb} ${all.length} lines to "${path}"`;
    },
  });
}

function overwrite(path: string, text: string): void {
  const stats = statOf(path);
  // A device or a pipe is written to, not replaced.
  if (stats && !stats.isFile()) appendFileSync(path, text);
  else saveText({ path: realPath(path), stats }, text);
}

export const appendFunctions = [
  writer('file.write', 'Replaces the content of a file with these lines.', 'Wrote', overwrite),
  writer('file.prepend', 'Adds lines to the start of a file.', 'Prepended', (path, lines) => {
    overwrite(path, lines + (statOf(path) ? decodeLossless(readBounded(path)) : ''));
  }),
  // In place, since the file may be a log that another process has open.
  writer('file.append', 'Adds lines to the end of a file.', 'Wrote', (path, lines) => {
    const { size } = requireStat(path);
    const lacksNewline = size > 0 && readRange(path, size - 1, 1).toString() !== '\n';
    try {
      appendFileSync(path, lacksNewline ? `\n${lines}` : lines);
    } catch (error) {
      if (requireStat(path).size > size) truncateSync(path, size);
      throw error;
    }
  }),
];
