// `file.replace` and `file.search`.
import { defineFunction, defineState, succeeded } from '../../../contract/declare.ts';
import { type Args, p, Param } from '../../../contract/params.ts';
import { compileRegex, escapeRegex, type Regex, RegexFlag } from '../../../lang/regex.ts';
import { str } from '../../../lang/repr.ts';
import { asList, type Value } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { pathParam, requireAbsolute, statOf } from '../paths.ts';
import { applyEdit, backupParam, planEdit, readTextFile, withFinalNewline } from './text-file.ts';

const FLAG_NAMES = new Map<string, number>([
  ...Object.entries(RegexFlag),
  ...Object.entries({
    A: RegexFlag.ASCII,
    I: RegexFlag.IGNORECASE,
    M: RegexFlag.MULTILINE,
    S: RegexFlag.DOTALL,
    X: RegexFlag.VERBOSE,
  }),
]);

function readFlags(value: Value): number | undefined {
  if (typeof value === 'number') return value;
  const flags = asList(value).map((name) => FLAG_NAMES.get(str(name).toUpperCase()));
  return value !== null && flags.every((flag) => flag !== undefined)
    ? flags.reduce((all, flag) => all | flag, 0)
    : undefined;
}

const flags = new Param('a number, or a list of flags such as IGNORECASE', readFlags).default(RegexFlag.MULTILINE);
const no = p.bool.default(false);

const params = {
  pattern: p.text,
  repl: new Param('text', (value) => (value === null ? undefined : str(value))),
  count: p.int.default(0),
  flags,
  bufsize: p.notNeeded,
  append_if_not_found: no,
  prepend_if_not_found: no,
  not_found_content: p.text.optional(),
  backup: backupParam,
};
const laterParams = {
  show_changes: p.bool.default(true),
  ignore_if_missing: no,
  preserve_inode: p.notNeeded,
  backslash_literal: no,
};

/** Salt matches these patterns against bytes, so `\w` and IGNORECASE know only ASCII. */
export function compileFilePattern(pattern: string, given: number): Regex {
  return compileRegex(pattern, given | RegexFlag.ASCII);
}

function replaceIn(text: string, args: Args<typeof params & typeof laterParams>): string {
  const { repl, append_if_not_found: appends, prepend_if_not_found: prepends } = args;
  if (appends && prepends)
    throw new BrineError('argument.invalid', 'append_if_not_found and prepend_if_not_found cannot be used together');
  const replaced = compileFilePattern(args.pattern, args.flags).subn(
    args.backslash_literal ? () => repl : repl,
    text,
    args.count,
  );
  if (replaced.count > 0 || !(appends || prepends)) return replaced.text;
  const addition = args.not_found_content ?? repl;
  const present = compileFilePattern(
    `^${escapeRegex(addition.replace(/\n$/, ''))}\\r?$`,
    args.flags | RegexFlag.MULTILINE,
  );
  if (present.search(text)) return text;
  // Also in a file with CRLF: `.*` takes the CR, so the next run would change a line that had one.
  const line = `${addition}\n`;
  return prepends ? line + text : withFinalNewline(text) + line;
}

export const replaceState = defineState({
  name: 'file.replace',
  doc: 'Replaces the matches of a Python regular expression in a file.',
  example:
    '/etc/ssh/sshd_config:\n  file.replace:\n    - pattern: ^#?PermitRootLogin .*\n    - repl: PermitRootLogin no',
  params: { name: pathParam, ...params, ...laterParams },
  plan(_, args) {
    if (!statOf(requireAbsolute(args.name)) && args.ignore_if_missing) return succeeded(`${args.name} does not exist`);
    const file = readTextFile(args.name);
    return planEdit(file, replaceIn(file.text, args), args);
  },
});

export const replaceFunctions = [
  defineFunction({
    name: 'file.replace',
    doc: 'Replaces the matches of a Python regular expression in a file, and returns the diff.',
    example: "file.replace /etc/app.conf pattern='^port=.*' repl='port=8080'",
    params: { path: pathParam, ...params, dry_run: no, search_only: no, ...laterParams },
    run(_, args) {
      if (args.ignore_if_missing && !statOf(args.path)) return false;
      const file = readTextFile(args.path);
      if (args.search_only) return compileFilePattern(args.pattern, args.flags).search(file.text) !== undefined;
      return applyEdit(file, replaceIn(file.text, args), args);
    },
  }),
  defineFunction({
    name: 'file.search',
    doc: 'Whether a Python regular expression matches anywhere in a file.',
    example: "file.search /etc/hosts '^127\\.'",
    params: { path: pathParam, pattern: p.text, flags, bufsize: p.notNeeded, ignore_if_missing: no, multiline: no },
    run(_, args) {
      if (args.ignore_if_missing && !statOf(args.path)) return false;
      const regex = compileFilePattern(args.pattern, args.flags | (args.multiline ? RegexFlag.MULTILINE : 0));
      return regex.search(readTextFile(args.path).text) !== undefined;
    },
  }),
];
