// States that thin out a directory: `file.tidied` and `file.retention_schedule`.
import { readdirSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { defineState, succeeded } from '../../../contract/declare.ts';
import { type Args, p, Param } from '../../../contract/params.ts';
import { showStrayBytes } from '../../../lang/encodings.ts';
import { compileRegex } from '../../../lang/regex.ts';
import { str } from '../../../lang/repr.ts';
import { dict, type Value } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { isDirectory, pathParam, plainPath, requireStat } from '../paths.ts';
import { type Entry, removeEntry, removePath, walkTree } from '../tree.ts';

const DAY_MS = 86_400_000;

function caseless<const Choice extends string>(...choices: Choice[]): Param<Choice> {
  return new Param(`one of ${choices.join(', ')}`, (value) =>
    choices.find((choice) => choice === str(value).toLowerCase()),
  );
}

/** `10K` and `10KiB` are binary, and `10KB` is decimal. */
function readSize(value: Value): number | undefined {
  const [, amount, prefix, suffix] = /^([\d.]+)\s*([kmgtp]?)(i?b?)$/.exec(str(value).toLowerCase()) ?? [];
  return amount === undefined
    ? undefined
    : Number(amount) * (suffix === 'b' ? 1000 : 1024) ** (prefix ? 'kmgtp'.indexOf(prefix) + 1 : 0);
}

const tidyParams = {
  name: pathParam,
  age: p.number.default(0),
  matches: p.textList.default(['']),
  rmdirs: p.bool.default(false),
  size: new Param('a size such as 1024 or 10M', readSize).default(0),
  exclude: p.textList.default([]),
  full_path_match: p.bool.default(false),
  followlinks: p.bool.default(false),
  time_comparison: caseless('atime', 'mtime', 'ctime').default('atime'),
  age_size_logical_operator: caseless('and', 'or').default('or'),
  age_size_only: caseless('age', 'size').optional(),
  rmlinks: p.bool.default(true),
};

function requireDirectory(name: string): string {
  if (!isDirectory(plainPath(name))) throw new BrineError('file.not_found', `${name} is not a directory`);
  return plainPath(name);
}

/** The wall clock here, as if it were UTC. */
function localTime(date: Date): Date {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
}

/** A limit that is left at 0 is no reason to delete, where the other is given. Ages are in calendar days. */
function exceedsLimits(stats: Stats, args: Args<typeof tidyParams>): boolean {
  const dayOf = (date: Date) => Math.floor(localTime(date).getTime() / DAY_MS);
  const isOld = args.age === 0 || dayOf(new Date()) - dayOf(stats[args.time_comparison]) >= args.age;
  const isLarge = (stats.isFile() ? stats.size : 0) >= args.size;
  if (args.age_size_only) return args.age_size_only === 'age' ? isOld : isLarge;
  return args.age_size_logical_operator === 'or' && args.age > 0 && args.size > 0 ? isOld || isLarge : isOld && isLarge;
}

export const tidied = defineState({
  name: 'file.tidied',
  doc: 'Removes the files in a directory that match by name, age or size.',
  example: "/var/log/app:\n  file.tidied:\n    - age: 30\n    - matches: ['.*\\.log$']",
  params: tidyParams,
  plan(_, args) {
    const matchesAny = (patterns: readonly string[], path: string) =>
      patterns.some((pattern) => compileRegex(pattern).match(args.full_path_match ? path : basename(path)));
    const stale: Entry[] = [];
    // A directory stays while it holds something that is excluded or within the limits.
    const occupied = new Set<string>();
    for (const entry of walkTree(requireDirectory(args.name), { followsLinks: args.followlinks }).reverse()) {
      const { path, stats, parent } = entry;
      const isSpared = occupied.has(path) || matchesAny(args.exclude, path) || !exceedsLimits(stats, args);
      const isRemovable = stats.isDirectory() ? args.rmdirs : !stats.isSymbolicLink() || args.rmlinks;
      if (isSpared) occupied.add(parent.path);
      else if (isRemovable && matchesAny(args.matches, path)) stale.push(entry);
    }
    if (stale.length === 0) return succeeded(`Nothing to remove from ${args.name}`);
    const changes = dict({ removed: stale.map(({ path }) => showStrayBytes(path)) });
    return {
      comment: `${stale.length} entries would be removed from ${args.name}`,
      changes,
      apply() {
        stale.forEach(removeEntry);
        return succeeded(`Removed ${stale.length} entries from ${args.name}`, changes);
      },
    };
  },
});

/** Each rule, and what the times that it groups together have in common. */
const PERIODS = new Map<string, (time: Date) => string | number>([
  ['most_recent', (time) => time.getTime()],
  ['first_of_hour', (time) => time.toISOString().slice(0, 13)],
  ['first_of_day', (time) => time.toISOString().slice(0, 10)],
  // Weeks start on Monday, and day 0 was a Thursday.
  ['first_of_week', (time) => Math.floor((time.getTime() / DAY_MS + 3) / 7)],
  ['first_of_month', (time) => time.toISOString().slice(0, 7)],
  ['first_of_year', (time) => time.getUTCFullYear()],
]);
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

/** The part of `strptime` that names of backups use. Undefined for a name that does not fit. */
export function parseTime(name: string, format: string): Date | undefined {
  const source = format.replace(/%(.)|[\\^$.*+?()[\]{}|]/g, (piece, directive?: string) => {
    if (directive === undefined || directive === '%') return directive ?? `\\${piece}`;
    if ('mdHMSyY'.includes(directive)) return `(?<${directive}>\\d{${directive === 'Y' ? 4 : '1,2'}})`;
    if ('bB'.includes(directive)) return `(?<b>${MONTHS.join('|')})[a-z]*`;
    if ('aA'.includes(directive)) return '[a-z]+';
    throw new BrineError('unsupported', `strptime_format: %${directive} is not supported`);
  });
  const fields = new RegExp(`^${source}$`, 'i').exec(name)?.groups;
  if (!fields) return undefined;
  const year = fields.Y ?? (fields.y === undefined ? 1900 : Number(fields.y) + (Number(fields.y) < 69 ? 2000 : 1900));
  const month = fields.b ? MONTHS.indexOf(fields.b.toLowerCase()) : Number(fields.m ?? 1) - 1;
  const [day, ...clock] = [fields.d ?? 1, fields.H ?? 0, fields.M ?? 0, fields.S ?? 0].map(Number);
  const time = new Date(Date.UTC(Number(year), month, day, ...clock));
  return time.getUTCMonth() === month && time.getUTCDate() === day && time.getUTCHours() === clock[0]
    ? time
    : undefined;
}

export const retentionSchedule = defineState({
  name: 'file.retention_schedule',
  doc: 'Keeps the newest backups in a directory and the first of each hour, day, week, month or year, and removes the rest.',
  example:
    '/var/backups/db:\n  file.retention_schedule:\n    - retain: {most_recent: 5, first_of_day: 7}\n    - strptime_format: db-%Y%m%dT%H%M.sql',
  params: { name: pathParam, retain: p.dict, strptime_format: p.text.optional(), timezone: p.unsupported },
  plan(_, { name, retain, strptime_format: format }) {
    const names = readdirSync(requireDirectory(name));
    const timeOf = (file: string) =>
      format ? parseTime(file, format) : localTime(requireStat(join(name, file), false).mtime);
    const dated = names.flatMap((file) => [timeOf(file)].flatMap((time) => (time ? [{ file, time }] : [])));
    dated.sort((left, right) => +right.time - +left.time);
    const retained = new Set<string>();
    for (const [rule, given] of retain) {
      const [periodOf, count] = [PERIODS.get(str(rule)), given === 'all' ? Infinity : p.int.read(given)];
      if (!periodOf || count === undefined || count < 0) {
        throw new BrineError(
          'argument.invalid',
          `retain takes a count or 'all' for each of ${[...PERIODS.keys()].join(', ')}`,
        );
      }
      const firsts = new Map(dated.map(({ file, time }) => [periodOf(time), file]));
      // Salt keeps one week more than asked, and nobody's oldest backup should go because they changed tools.
      for (const file of [...firsts.values()].slice(0, rule === 'first_of_week' ? count + 1 : count))
        retained.add(file);
    }
    const descending = (files: Iterable<string>) => [...files].sort().reverse();
    const relevant = new Set(dated.map(({ file }) => file));
    const deleted = descending(relevant).filter((file) => !retained.has(file));
    if (deleted.length === 0) return succeeded(`Nothing to remove from ${name}`);
    const changes = dict({
      retained: descending(retained),
      deleted,
      ignored: descending(['.', '..', ...names.filter((file) => !relevant.has(file))]),
    });
    return {
      comment: `${deleted.length} backups would be removed from ${name}`,
      changes,
      apply() {
        for (const file of deleted) removePath(join(name, file));
        return succeeded(`Removed ${deleted.length} backups from ${name}`, changes);
      },
    };
  },
});
