// What `brine` says about a job besides the results themselves.
import type { Away, Match } from '../client/control-api.ts';
import type { MinionAnswer } from '../client/follow.ts';
import { groupByCause } from '../output/root-causes.ts';
import { describeMoment } from '../system/time.ts';
import { say, warn } from './streams.ts';

const MAX_NAMED = 10;

function named(ids: readonly string[]): string {
  return ids.slice(0, MAX_NAMED).join(', ') + (ids.length > MAX_NAMED ? ` and ${ids.length - MAX_NAMED} more` : '');
}

export function warnOfUnmatched({ unknown, undecided }: Match): void {
  if (unknown.length) warn(`No key is accepted for: ${named(unknown)}`);
  if (undecided.length)
    warn(`Left out, as the master lacks the grains or pillar to match them by: ${named(undecided)}`);
}

function prospect({ status, startBy }: Away): string {
  const now = Date.now();
  if (status === 'expired') return 'The job will not run there; use -t or --ttl to wait for it.';
  if (status === 'running') return 'The job has started there, and its result is kept until it is back.';
  const canStart =
    startBy === null ? 'by its turn in the batch' : now < startBy && `by ${describeMoment(startBy, now)}`;
  const future = canStart ? `can still run if it is back ${canStart}` : 'can no longer start';
  return status === 'sent' ? `The job was sent and may have started; if not, it ${future}.` : `The job ${future}.`;
}

/** Tells of each absent minion once, at once, on standard error. */
export function awayReporter(): (away: readonly Away[]) => void {
  let told = new Set<string>();
  return (away) => {
    const fresh = away.filter(({ minion }) => !told.has(minion));
    told = new Set(away.map(({ minion }) => minion));
    for (const each of fresh.slice(0, MAX_NAMED))
      warn(`${each.minion} is not connected. ${each.absence} ${prospect(each)}`);
    if (fresh.length > MAX_NAMED)
      warn(`${fresh.length - MAX_NAMED} more minions are not connected; jobs.status lists them.`);
  };
}

export function howToFollow(jid: string, configDir: string | undefined): string {
  const run = configDir === undefined ? 'brine-run' : `brine-run -c '${configDir.replaceAll("'", "'\\''")}'`;
  return `The job carries on. To follow it:\n    ${run} jobs.watch ${jid}\n    ${run} jobs.status ${jid}\n    ${run} jobs.lookup_jid ${jid}`;
}

export function causeLines(failures: Parameters<typeof groupByCause>[0], isVerbose: boolean): string[] {
  const lines = groupByCause(failures).flatMap(([cause, minions]) => [
    `${minions.length} minion${minions.length === 1 ? '' : 's'}: ${cause}`,
    `    ${isVerbose ? minions.join(', ') : named(minions)}`,
  ]);
  return lines.length > 0 ? ['Failures by cause:', ...lines] : [];
}

export function printSummary(
  answers: readonly Pick<MinionAnswer, 'minion' | 'status' | 'didReturn'>[],
  isVerbose: boolean,
): void {
  const silent = answers.filter(({ didReturn }) => !didReturn).map(({ minion }) => minion);
  const failed = answers
    .filter(({ didReturn, status }) => didReturn && status !== 'succeeded')
    .map(({ minion }) => minion);
  const rule = '-'.repeat(43);
  say(['\n', rule, 'Summary', rule].join('\n'));
  say(`# of minions targeted: ${answers.length}`);
  say(`# of minions returned: ${answers.length - silent.length}`);
  say(`# of minions that did not return: ${silent.length}`);
  say(`# of minions with errors: ${failed.length}`);
  if (isVerbose && silent.length) say(`Minions which did not return: ${silent.join(' ')}`);
  if (isVerbose && failed.length) say(`Minions with failures: ${failed.join(' ')}`);
  say(rule);
}
