// `file.comment` and `file.uncomment`.
import { defineFunction, defineState, failed, type Outcome, type Plan, succeeded } from '../../../contract/declare.ts';
import { type Args, p } from '../../../contract/params.ts';
import { splitLines } from '../../../lang/difflib.ts';
import { compileRegex, escapeRegex, RegexFlag } from '../../../lang/regex.ts';
import { Dict } from '../../../lang/values.ts';
import { diffTexts } from '../content.ts';
import { pathParam, requireAbsolute } from '../paths.ts';
import { backupParam, planEdit, readTextFile, saveText, stripLeading, type TextFile } from './text-file.ts';

const params = { regex: p.text, char: p.text.default('#'), backup: backupParam };
type CommentArgs = Args<typeof params>;

/** The user's expression as a group, without the `^` that would stop it from following a comment mark. */
function unanchored(regex: string): string {
  return `(?:${regex.replace(/^(\(\?[aimsux]+\))?\^+/, '$1')})`;
}

/** Each line with the mark added or taken away, if the expression matches at its start. */
function toggleLines(lines: readonly string[], { regex, char }: CommentArgs, comments: boolean): string[] {
  const pattern = compileRegex(comments ? regex : `${escapeRegex(char)}\\s*${unanchored(regex)}`);
  return lines.map((line) => {
    if (!pattern.match(line.replace(/\r\n$/, '\n'))) return line;
    if (!comments) return stripLeading(line, char);
    // An expression such as `.*debug` also matches the line once it is commented.
    return line.trimStart().startsWith(char.trim()) ? line : char + line;
  });
}

function planToggle(
  name: string,
  args: CommentArgs,
  comments: boolean,
  otherwise: (file: TextFile) => Outcome,
): Outcome | Plan {
  const file = readTextFile(requireAbsolute(name));
  const step = planEdit(file, toggleLines(splitLines(file.text), args, comments).join(''), args);
  return 'apply' in step ? { ...step, changes: new Dict([[name, 'updated']]) } : otherwise(file);
}

function holds({ text }: TextFile, pattern: string): boolean {
  return compileRegex(pattern, RegexFlag.MULTILINE).search(text.replaceAll('\r\n', '\n')) !== undefined;
}

export const commentStates = [
  defineState({
    name: 'file.comment',
    doc: 'Comments out the lines of a file that match a regular expression.',
    example: '/etc/fstab:\n  file.comment:\n    - regex: ^/swapfile',
    params: { name: pathParam, ...params, ignore_missing: p.bool.default(false) },
    plan: (_, args) =>
      planToggle(args.name, args, true, (file) => {
        if (holds(file, escapeRegex(args.char) + unanchored(args.regex)))
          return succeeded('The lines are already commented');
        const missing = `No line of ${args.name} starts with a match for ${args.regex}`;
        return args.ignore_missing ? succeeded(missing) : failed('state.failed', missing);
      }),
  }),
  defineState({
    name: 'file.uncomment',
    doc: 'Takes the comment mark off the lines of a file that match a regular expression.',
    example: '/etc/locale.gen:\n  file.uncomment:\n    - regex: en_US.UTF-8',
    params: { name: pathParam, ...params },
    plan: (_, args) =>
      planToggle(args.name, args, false, (file) => {
        if (holds(file, `^[ \\t]*${unanchored(args.regex)}`)) return succeeded('The lines are already uncommented');
        return failed(
          'state.failed',
          `No line of ${args.name} starts with a match for ${args.regex}, commented or not`,
        );
      }),
  }),
];

/** The diff of just the lines that changed, or False. */
function toggleNow(path: string, args: CommentArgs, comments: boolean): string | false {
  const file = readTextFile(path);
  const before = splitLines(file.text);
  const after = toggleLines(before, args, comments);
  const changedOf = (lines: string[]) => lines.filter((_, index) => before[index] !== after[index]).join('');
  if (changedOf(before) === '') return false;
  saveText(file, after.join(''), args.backup);
  return diffTexts(changedOf(before), changedOf(after));
}

export const commentFunctions = [
  defineFunction({
    name: 'file.comment',
    doc: 'Comments out the lines of a file that match a regular expression.',
    example: 'file.comment /etc/fstab ^/swapfile',
    params: { path: pathParam, ...params },
    run: (_, args) => toggleNow(args.path, args, true),
  }),
  defineFunction({
    name: 'file.uncomment',
    doc: 'Takes the comment mark off the lines of a file that match a regular expression.',
    example: 'file.uncomment /etc/locale.gen en_US',
    params: { path: pathParam, ...params },
    run: (_, args) => toggleNow(args.path, args, false),
  }),
  defineFunction({
    name: 'file.comment_line',
    doc: 'Comments out matching lines, or with cmnt=False takes their mark off.',
    example: 'file.comment_line /etc/locale.gen en_US cmnt=False',
    params: {
      path: pathParam,
      regex: params.regex,
      char: params.char,
      cmnt: p.bool.default(true),
      backup: params.backup,
    },
    run: (_, args) => toggleNow(args.path, args, args.cmnt),
  }),
];
