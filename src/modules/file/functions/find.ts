// `file.find`.
import type { Stats } from 'node:fs';
import { basename } from 'node:path';
import type { Context } from '../../../contract/context.ts';
import { defineFunction } from '../../../contract/declare.ts';
import { type Args, p, Param } from '../../../contract/params.ts';
import { compare } from '../../../lang/compare.ts';
import { splitLines } from '../../../lang/difflib.ts';
import { decodeLossless, showStrayBytes } from '../../../lang/encodings.ts';
import { fnmatch } from '../../../lang/fnmatch.ts';
import { compileRegex, RegexFlag } from '../../../lang/regex.ts';
import { str } from '../../../lang/repr.ts';
import { splitWords } from '../../../lang/shlex.ts';
import type { Value } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { hashFile } from '../../../system/hashes.ts';
import { runCommand } from '../../cmd/run.ts';
import { readBounded } from '../edits/text-file.ts';
import { expandGlob } from '../glob.ts';
import { gidOf, groupName, uidOf, userName } from '../metadata.ts';
import { isDirectory, kindOf, pathParam, requireStat, statOf } from '../paths.ts';
import { type Entry, removeEntry, removePath, walkTree } from '../tree.ts';

type Test<T> = (subject: T) => boolean;

const SECONDS = new Map(Object.entries({ w: 604_800, d: 86_400, '': 86_400, h: 3600, m: 60, s: 1 }));
const wordsOf = (value: Value) => (Array.isArray(value) ? value.map(str) : (str(value).match(/[^\s,]+/g) ?? []));

const COLUMNS = new Map<string, (path: string, stats: Stats) => Value>(
  Object.entries({
    path: (path: string) => showStrayBytes(path),
    name: (path: string) => showStrayBytes(basename(path)),
    size: (_: string, { size }: Stats) => size,
    type: (_: string, stats: Stats) => kindOf(stats)[0]!,
    // Salt gives the octal digits as a decimal number.
    mode: (_: string, { mode }: Stats) => mode & 0o777,
    mtime: (_: string, { mtimeMs }: Stats) => Math.floor(mtimeMs / 1000),
    user: (_: string, { uid }: Stats) => userName(uid),
    group: (_: string, { gid }: Stats) => groupName(gid),
    md5: (path: string, stats: Stats) => (stats.isFile() ? hashFile(path, 'md5') : ''),
  }),
);

function readSize(value: Value): Test<Stats> | undefined {
  const [, sign, amount, unit] = /^([+-]?)([\d.]+)\s*([bkmgt]?)$/.exec(str(value).trim().toLowerCase()) ?? [];
  if (amount === undefined) return undefined;
  const scale = 1024 ** Math.max(0, 'bkmgt'.indexOf(unit!));
  const bytes = Number(amount) * scale;
  return ({ size }) => (sign === '-' ? size <= bytes : size >= bytes && (sign === '+' || size < bytes + scale));
}

/** Older than the interval, or with `-` newer. */
function readAge(value: Value): Test<Stats> | undefined {
  const text = str(value).replaceAll(' ', '');
  if (!/^[+-]?(\d+(\.\d+)?(?:[wdhms]|$))+$/.test(text)) return undefined;
  const parts = Array.from(text.matchAll(/([\d.]+)(\w?)/g), ([, amount, unit]) => Number(amount) * SECONDS.get(unit!)!);
  const limit = Date.now() - 1000 * parts.reduce((sum, part) => sum + part);
  return ({ mtimeMs }) => (text.startsWith('-') ? mtimeMs >= limit : mtimeMs <= limit);
}

const types = new Param('letters from abcdflps', (value) =>
  value === true ? 'f' : /^[abcdflps]+$/.exec(wordsOf(value).join(''))?.[0],
).optional();
const text = p.text.optional();
const params = {
  path: pathParam,
  actions: p.rest,
  name: text,
  iname: text,
  regex: text,
  iregex: text,
  type: types,
  owner: text,
  user: text,
  group: text,
  size: new Param('a size such as +10m', readSize).optional(),
  mtime: new Param('an interval such as -2d or 1w', readAge).optional(),
  grep: text,
  mindepth: p.int.default(0),
  maxdepth: p.int.default(Infinity),
  print: new Param(`some of ${[...COLUMNS.keys()].join(', ')}`, (value) =>
    wordsOf(value).every((word) => COLUMNS.has(word)) ? wordsOf(value) : undefined,
  ).optional(),
  delete: types,
  exec: text,
  test: p.bool.default(false),
};

type FindArgs = Args<typeof params>;
type Found = Pick<Entry, 'path' | 'stats'> & Partial<Entry>;

function matchesGlob(name: string, glob: string): boolean {
  const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(glob) ?? [];
  return choices
    ? choices.split(',').some((choice) => matchesGlob(name, before + choice + after))
    : fnmatch(name, glob.replaceAll('[^', '[!'));
}

/** A link has its own type and that of its target. */
function hasType({ path, stats }: Found, letters: string): boolean {
  const kinds = [stats, ...(stats.isSymbolicLink() ? [statOf(path) ?? stats] : [])].map((each) => kindOf(each)[0]!);
  return letters.includes('a') || kinds.some((kind) => letters.includes(kind));
}

function meetsCriteria(found: Found, args: FindArgs): boolean {
  const name = basename(found.path);
  const stats = found.stats.isSymbolicLink() ? (statOf(found.path) ?? found.stats) : found.stats;
  const passes = <T>(given: T | undefined, test: (given: T) => unknown) => given === undefined || Boolean(test(given));
  return (
    passes(args.name, (glob) => matchesGlob(name, glob)) &&
    passes(args.iname, (glob) => matchesGlob(name.toLowerCase(), glob.toLowerCase())) &&
    passes(args.regex, (regex) => compileRegex(regex).match(name)) &&
    passes(args.iregex, (regex) => compileRegex(regex, RegexFlag.IGNORECASE).match(name)) &&
    passes(args.type, (letters) => hasType(found, letters)) &&
    passes(args.owner ?? args.user, (users) => wordsOf(users).map(uidOf).includes(stats.uid)) &&
    passes(args.group, (groups) => wordsOf(groups).map(gidOf).includes(stats.gid)) &&
    passes(args.size, (test) => test(stats)) &&
    passes(args.mtime, (test) => test(stats)) &&
    passes(
      args.grep,
      (regex) =>
        stats.isFile() &&
        splitLines(decodeLossless(readBounded(found.path))).some((line) => compileRegex(regex).search(line)),
    )
  );
}

function candidates(root: string, { mindepth, maxdepth }: FindArgs): Found[] {
  const below = isDirectory(root) && maxdepth > 0 ? walkTree(root, { maxDepth: maxdepth - 1 }) : [];
  return [
    ...(mindepth <= 0 ? [{ path: root, stats: requireStat(root, false) }] : []),
    ...below.filter(({ depth }) => depth + 1 >= mindepth),
  ];
}

async function execute(context: Context, command: string, path: string): Promise<string> {
  // The name goes in after the command is split, so no name can add words to it.
  const { stdout, retcode, stderr } = await runCommand(
    context,
    splitWords(command).map((word) => word.replaceAll('{}', () => path)),
    { rstrip: false },
  );
  if (retcode) throw new BrineError('cmd.exit_status', `exec failed on ${path}: ${stderr.trim()}`);
  return `${command.replaceAll('{}', () => path)}:\n${stdout}\n`;
}

export const find = defineFunction({
  name: 'file.find',
  doc: 'Finds paths by name, type, owner, size, age or content, and prints, deletes or runs a command on them.',
  example: "file.find /var/log name='*.gz' mtime=30d delete",
  params,
  async run(context, args) {
    const unknown = args.actions.find((action) => action !== 'delete' && action !== 'print');
    if (unknown !== undefined)
      throw new BrineError('argument.invalid', `file.find: '${str(unknown)}' is not an action; delete and print are`);
    const deleted = args.actions.includes('delete') ? 'f' : args.delete;
    const matches = expandGlob(args.path)
      .flatMap((root) => candidates(root, args))
      .filter((found) => meetsCriteria(found, args));
    const chosen = deleted ? matches.filter((found) => hasType(found, deleted)) : matches;
    const rows: Value[] = [];
    for (const { path, stats } of chosen) {
      const columns = (args.print ?? ['path']).map((column) =>
        COLUMNS.get(column)!(path, stats.isSymbolicLink() ? (statOf(path) ?? stats) : stats),
      );
      rows.push(
        args.exec && !args.test
          ? await execute(context, args.exec, path)
          : columns.length === 1
            ? columns[0]!
            : columns,
      );
    }
    if (deleted && !args.test) {
      for (const found of chosen.toReversed()) {
        if (found.parent) removeEntry(found as Entry);
        else removePath(found.path.replace(/(?<=.)\/+$/, ''));
      }
    }
    return rows.sort(compare);
  },
});
