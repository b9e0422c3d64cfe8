// A text file opened for editing. Its line endings and any bytes that are not UTF-8 survive the edit.
import { readFileSync, type Stats } from 'node:fs';
import { type Outcome, type Plan, succeeded } from '../../../contract/declare.ts';
import { p, Param } from '../../../contract/params.ts';
import { decodeLossless, encodeLossless } from '../../../lang/encodings.ts';
import { type Dict, dict, isTruthy } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { copyAside, diffTexts, isText, writeContent, writeInPlace } from '../content.ts';
import { realPath, requireStat } from '../paths.ts';

export const MAX_TEXT_BYTES = 256 << 20;

export interface TextFile {
  /** With links resolved. */
  readonly path: string;
  readonly stats: Stats | undefined;
  readonly text: string;
}

/** A suffix, or False for no copy. */
export const backupParam = new Param('a suffix or False', (value) =>
  value === true ? '.bak' : isTruthy(value) ? p.text.read(value) : '',
).default('.bak');

export function readBounded(path: string): Buffer {
  const stats = requireStat(path);
  if (!stats.isFile()) throw new BrineError('file.conflict', `${path} is not a regular file`);
  if (stats.size > MAX_TEXT_BYTES)
    throw new BrineError('limit.exceeded', `${path} is larger than ${MAX_TEXT_BYTES >> 20} MiB`);
  return readFileSync(path);
}

export function readTextFile(name: string): TextFile {
  const bytes = readBounded(name);
  if (!isText(bytes)) throw new BrineError('file.conflict', `${name} is a binary file, and cannot be edited as text`);
  return { path: realPath(name), stats: requireStat(name), text: decodeLossless(bytes) };
}

/** Stands for a file that the edit will create. */
export function newTextFile(name: string): TextFile {
  return { path: realPath(name), stats: undefined, text: '' };
}

export function saveText({ path, stats }: Pick<TextFile, 'path' | 'stats'>, text: string, backupSuffix = ''): void {
  if (stats && backupSuffix) copyAside(path, path + backupSuffix);
  // An edit is meant for every name of the file, which a rename would part.
  if (stats && stats.nlink > 1) writeInPlace(path, encodeLossless(text));
  else writeContent(path, encodeLossless(text), stats);
}

export interface EditOptions {
  readonly backup?: string;
  readonly show_changes?: boolean;
}

export function planEdit(file: TextFile, text: string, options: EditOptions, reported?: Dict): Outcome | Plan {
  if (text === file.text) return succeeded('No changes needed to be made');
  const changes = reported ?? dict({ diff: options.show_changes === false || diffTexts(file.text, text) });
  return {
    comment: `${file.path} would be changed`,
    changes,
    apply() {
      saveText(file, text, options.backup);
      return succeeded(`${file.path} changed`, changes);
    },
  };
}

/** For execution functions: the diff, or only whether there is one. */
export function applyEdit(
  file: TextFile,
  text: string,
  options: EditOptions & { readonly dry_run?: boolean },
): string | boolean {
  if (text !== file.text && !options.dry_run) saveText(file, text, options.backup);
  return options.show_changes === false ? text !== file.text : diffTexts(file.text, text);
}

/** That of the first line. */
export function lineEndingOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? '\n';
}

export function withoutEnding(line: string): string {
  return line.replace(/\r?\n$/, '');
}

export function withFinalNewline(text: string): string {
  return text === '' || text.endsWith('\n') ? text : text + lineEndingOf(text);
}

/** Python's `lstrip(characters)`. */
export function stripLeading(line: string, characters: string): string {
  let start = 0;
  while (start < line.length && characters.includes(line[start]!)) start++;
  return line.slice(start);
}
