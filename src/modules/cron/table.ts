// A crontab in Salt's layout: the user's own lines, a marker, then variables, timed jobs and `@` jobs.
import { randomInt } from 'node:crypto';
import { BrineError } from '../../system/failure.ts';

/** Existing crontabs have these words, and Salt may still be managing them. */
const MARKER = '# Lines below here are managed by Salt, do not edit';
const IDENTIFIER = 'SALT_CRON_IDENTIFIER:';
const DISABLED = '#DISABLED#';

export const FIELDS = ['minute', 'hour', 'daymonth', 'month', 'dayweek'] as const;
const RANGES = [
  [0, 59],
  [0, 23],
  [1, 28],
  [1, 12],
  [0, 6],
] as const;

export interface Job {
  /** Five fields, or one such as `@reboot`. */
  readonly when: readonly string[];
  readonly cmd: string;
  readonly identifier: string | undefined;
  readonly comment: string | undefined;
  readonly commented: boolean;
}

export interface Table {
  readonly own: readonly string[];
  readonly env: ReadonlyMap<string, string>;
  readonly jobs: readonly Job[];
  /** Whatever else is below the marker. */
  readonly rest: readonly string[];
}

export const isSpecial = ({ when }: Job) => when.length === 1;

export function parseTable(text: string): Table {
  const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  const start = lines.includes(MARKER) ? lines.indexOf(MARKER) : lines.length;
  const [env, jobs, rest] = [new Map<string, string>(), new Array<Job>(), new Array<string>()];
  let notes: string[] = [];
  for (const line of lines.slice(start + 1).filter((each) => each.trim() && each !== MARKER)) {
    const commented = line.startsWith(DISABLED);
    const [, when, cmd] =
      /^\s*(@\w+|[\d*~]\S*(?:\s+\S+){4})\s+(\S.*)$/s.exec(line.slice(commented ? DISABLED.length : 0)) ?? [];
    const [, name, value] = /^\s*([^\s#=]+)\s*=\s*(.*)$/s.exec(line) ?? [];
    if (when !== undefined) {
      const [comment, ...named] = notes
        .map((note) => note.replace(/^# ?/, ''))
        .join('\n')
        .split(IDENTIFIER);
      const identifier = named.join(IDENTIFIER).split('\n')[0] || undefined;
      jobs.push({
        when: when.split(/\s+/),
        cmd: cmd!,
        identifier,
        comment: notes.length > 0 ? comment!.trimEnd() : undefined,
        commented,
      });
      notes = [];
    } else if (name !== undefined) env.set(name, value!);
    else (line.startsWith('#') ? notes : rest).push(line);
  }
  return { own: lines.slice(0, start), env, jobs, rest: [...rest, ...notes] };
}

function renderJob({ when, cmd, identifier, comment, commented }: Job): string[] {
  const note = [comment?.replaceAll('\n', '\n# '), identifier && IDENTIFIER + identifier].filter(Boolean).join(' ');
  return [...(note ? [`# ${note}`] : []), `${commented ? DISABLED : ''}${when.join(' ')} ${cmd}`];
}

export function renderTable({ own, env, jobs, rest }: Table): string {
  const variables = Array.from(env, ([name, value]) => `${name}=${value}`);
  const ordered = [...jobs.filter((job) => !isSpecial(job)), ...jobs.filter(isSpecial)];
  return `${[...own, MARKER, ...variables, ...ordered.flatMap(renderJob), ...rest].join('\n')}\n`;
}

/** A job without an identifier is known by its command. */
export function findJob(jobs: readonly Job[], cmd: string, identifier: string | undefined): Job | undefined {
  return (
    jobs.find((job) => identifier !== undefined && job.identifier === identifier) ??
    jobs.find((job) => job.identifier === undefined && job.cmd === cmd)
  );
}

/** `random` and `LOW:HIGH` are drawn once, and then stay. */
function settle(wanted: string, present: string | undefined, index: number): string {
  const [low, high] = /^\d+:\d+$/.test(wanted)
    ? wanted
        .split(':')
        .map(Number)
        .sort((a, b) => a - b)
    : (RANGES[index] ?? []);
  if (wanted === 'random') return present && present !== '*' ? present : String(randomInt(low!, high! + 1));
  if (!wanted.includes(':')) return wanted;
  return Number(present) >= low! && Number(present) <= high! ? present! : String(randomInt(low!, high! + 1));
}

function check(what: string, text: string, pattern: RegExp): void {
  if (!pattern.test(text))
    throw new BrineError('argument.invalid', `${JSON.stringify(text)} cannot be ${what} in a crontab`);
}

export interface Edit {
  readonly table: Table;
  readonly verdict: 'new' | 'updated' | 'present' | 'removed' | 'absent';
}

export function withJob(table: Table, wanted: Job): Edit {
  check('a command', wanted.cmd, /^\S.*$/);
  check('an identifier', wanted.identifier ?? '', /^.*$/);
  for (const field of wanted.when) check('a time', field, isSpecial(wanted) ? /^@\w+$/ : /^([\w*,/~-]+|\d+:\d+)$/);
  const old = findJob(table.jobs, wanted.cmd, wanted.identifier);
  const when = wanted.when.map((field, index) =>
    settle(field.toLowerCase(), old && !isSpecial(old) ? old.when[index] : undefined, index),
  );
  const job = { ...wanted, when, comment: wanted.comment?.trimEnd() ?? old?.comment };
  if (old && renderJob(old).join('\n') === renderJob(job).join('\n')) return { table, verdict: 'present' };
  return {
    table: { ...table, jobs: [...table.jobs.filter((each) => each !== old), job] },
    verdict: old ? 'updated' : 'new',
  };
}

export function withoutJob(
  table: Table,
  cmd: string,
  identifier: string | undefined,
  fits: (job: Job) => boolean,
): Edit {
  const old = findJob(table.jobs.filter(fits), cmd, identifier);
  return { table: { ...table, jobs: table.jobs.filter((each) => each !== old) }, verdict: old ? 'removed' : 'absent' };
}

/** Null removes the variable. */
export function withVariable(table: Table, name: string, value: string | null): Edit {
  check('the name of a variable', name, /^[^\s#=]+$/);
  check('a value', value ?? '', /^.*$/);
  const env = new Map(table.env);
  const had = env.delete(name);
  if (value === null) return { table: { ...table, env }, verdict: had ? 'removed' : 'absent' };
  const text = value.trimStart() || '""';
  return {
    table: { ...table, env: env.set(name, text) },
    verdict: table.env.get(name) === text ? 'present' : had ? 'updated' : 'new',
  };
}
