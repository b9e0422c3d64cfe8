// `file.blockreplace`.
import { defineFunction, defineState } from '../../../contract/declare.ts';
import { type Args, p, Param } from '../../../contract/params.ts';
import { splitLines } from '../../../lang/difflib.ts';
import { compileRegex } from '../../../lang/regex.ts';
import { str } from '../../../lang/repr.ts';
import { BrineError } from '../../../system/failure.ts';
import { pathParam, requireAbsolute } from '../paths.ts';
import { accumulatedForBlock } from '../states/accumulated.ts';
import { addedTextParams, readAddedTexts } from './added-text.ts';
import {
  applyEdit,
  backupParam,
  lineEndingOf,
  planEdit,
  readTextFile,
  withFinalNewline,
  withoutEnding,
} from './text-file.ts';

const params = {
  marker_start: p.text.default('#-- start managed zone --'),
  marker_end: p.text.default('#-- end managed zone --'),
  content: p.text.default(''),
  append_if_not_found: p.bool.default(false),
  prepend_if_not_found: p.bool.default(false),
  backup: backupParam,
  dry_run: p.bool.default(false),
  show_changes: p.bool.default(true),
  /** None adds a newline only if the content lacks one. */
  append_newline: new Param('True, False or None', (value) => (value === null ? null : p.bool.read(value))).default(
    null,
  ),
  insert_before_match: p.text.optional(),
  insert_after_match: p.text.optional(),
};
const { dry_run: _dryRun, ...stateParams } = params;

type BlockArgs = Args<typeof stateParams>;

export function replaceBlocks(text: string, args: BlockArgs): string {
  const { marker_start: start, marker_end: end, content } = args;
  const placements = [
    args.append_if_not_found,
    args.prepend_if_not_found,
    args.insert_before_match,
    args.insert_after_match,
  ];
  if (placements.filter(Boolean).length > 1) {
    throw new BrineError(
      'argument.invalid',
      'give only one of append_if_not_found, prepend_if_not_found, insert_before_match and insert_after_match',
    );
  }
  const ending = lineEndingOf(text);
  const body = content.replace(/\r?\n/g, ending) + ((args.append_newline ?? !content.endsWith('\n')) ? ending : '');
  let [result, isInside, isFound] = ['', false, false];
  for (const line of splitLines(text)) {
    const endAt = isInside ? line.indexOf(end) : -1;
    // One marker may be the beginning of the other, so the longer is tried first.
    const closes = endAt >= 0 && !(line.includes(start) && start.length > end.length);
    if (closes) result += body + withoutEnding(line.slice(endAt)) + ending;
    else if (!isInside || line.includes(start)) result += line;
    isFound ||= closes;
    isInside = !closes && (isInside || line.includes(start));
  }
  if (isInside)
    throw new BrineError('file.conflict', `the block is never closed: no line after its start has '${end}'`);
  return isFound ? result : insertBlock(text, start + ending + body + withoutEnding(end) + ending, args);
}

function insertBlock(text: string, block: string, args: BlockArgs): string {
  if (args.prepend_if_not_found) return block + text;
  if (args.append_if_not_found) return withFinalNewline(text) + block;
  const pattern = args.insert_before_match || args.insert_after_match;
  const lines = splitLines(text);
  const found = pattern ? lines.findIndex((line) => compileRegex(pattern).search(line.replace(/\r\n$/, '\n'))) : -1;
  if (found < 0)
    throw new BrineError(
      'file.conflict',
      'the markers are not in the file, and nothing says where else the block goes',
    );
  const position = args.insert_after_match ? found + 1 : found;
  return withFinalNewline(lines.slice(0, position).join('')) + block + lines.slice(position).join('');
}

export const blockState = defineState({
  name: 'file.blockreplace',
  doc: 'Manages the lines between two markers in a file.',
  example:
    "/etc/hosts:\n  file.blockreplace:\n    - marker_start: '# BEGIN app'\n    - marker_end: '# END app'\n    - content: 10.0.0.5 db\n    - append_if_not_found: True",
  params: { name: pathParam, ...stateParams, ...addedTextParams },
  async plan(context, args) {
    const file = readTextFile(requireAbsolute(args.name));
    const own = [...(args.content ? [args.content] : []), ...accumulatedForBlock(context, args.name).map(str)];
    const content = own.join('\n') + (await readAddedTexts(context, args)).join('');
    return planEdit(file, replaceBlocks(file.text, { ...args, content }), args);
  },
});

export const blockFunction = defineFunction({
  name: 'file.blockreplace',
  doc: 'Replaces the lines between two markers in a file, and returns the diff.',
  example: "file.blockreplace /etc/hosts '# BEGIN app' '# END app' '10.0.0.5 db' append_newline=True",
  params: { path: pathParam, ...params, append_newline: params.append_newline.default(false) },
  run(_, args) {
    const file = readTextFile(args.path);
    return applyEdit(file, replaceBlocks(file.text, args), args);
  },
});
