// The options of `brine`, and the submission that they describe.
import { randomUUID } from 'node:crypto';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { MAX_TTL_MS, type Share, type Submission } from '../client/control-api.ts';
import { ASYNC_TTL_MS, checkedSpec, readShare } from '../client/submission.ts';
import { setting } from '../config/settings.ts';
import type { Dict, Value } from '../lang/values.ts';
import type { JobSpec } from '../link/job.ts';
import { mayHaveReturners } from '../returners/index.ts';
import { BrineError } from '../system/failure.ts';
import { operatorName } from '../system/operator.ts';
import { parseDuration } from '../system/time.ts';
import { parseArguments, parseValue } from '../lang/command-line.ts';
import { type AccessFlags, addAccessOptions } from './access-options.ts';
import { addArgumentOptions, type ArgumentFlags, type CommonFlags, refuseOptions } from './command.ts';
import { addOutputOptions, type OutputFlags } from './printer.ts';
import { addReturnerOptions, type ReturnerFlags, returnersOf } from './returner-options.ts';

/** Flags, Commander's name for them, Salt's name for the kind of target, and what it matches. */
const TARGET_KINDS = [
  ['-E, --pcre', 'pcre', 'pcre', 'a regular expression for ids'],
  ['-L, --list', 'list', 'list', 'a list of ids'],
  ['-G, --grain', 'grain', 'grain', 'GRAIN:GLOB'],
  ['-P, --grain-pcre', 'grainPcre', 'grain_pcre', 'GRAIN:REGEX'],
  ['-I, --pillar', 'pillar', 'pillar', 'KEY:GLOB in pillar'],
  ['-J, --pillar-pcre', 'pillarPcre', 'pillar_pcre', 'KEY:REGEX in pillar'],
  ['-S, --ipcidr', 'ipcidr', 'ipcidr', 'an address or a network'],
  ['-N, --nodegroup', 'nodegroup', 'nodegroup', 'a nodegroup'],
  ['-C, --compound', 'compound', 'compound', 'several kinds, joined by and, or and not'],
] as const;

type Switch =
  'static' | 'async' | 'failhard' | 'verbose' | 'showJid' | 'hideTimeout' | 'summary' | 'previewTarget' | 'progress';

export interface JobFlags
  extends
    CommonFlags,
    AccessFlags,
    OutputFlags,
    ArgumentFlags,
    ReturnerFlags,
    Partial<Record<Switch | (typeof TARGET_KINDS)[number][1], boolean>> {
  /** These five are in milliseconds. */
  deadline?: number;
  stallTimeout?: number;
  timeout?: number;
  ttl?: number;
  batchWait?: number;
  batch?: Share;
  maxFailures?: Share;
  batchSafeLimit?: number;
  batchSafeSize?: number;
  subset?: number;
  delimiter?: string;
  argsSeparator: string;
  metadata?: string;
}

const SAFE_BATCH_SIZE = 8;

export function readDuration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined || ms > MAX_TTL_MS)
    throw new InvalidArgumentError('It must be a time such as 30, 90s, 10m, 24h or 7d, and at most 366d.');
  return ms;
}

function readCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

function readCountOrShare(text: string): Share {
  const share = readShare(text);
  if (share) return share;
  throw new InvalidArgumentError('It must be a whole number above 0, or a percentage above 0 and at most 100.');
}

/** In `brine-cp`, `-C` means something else. */
export function addTargetOptions(command: Command, { hasShortCompound = true } = {}): Command {
  for (const [flags, name, , what] of TARGET_KINDS) {
    const others = TARGET_KINDS.map((kind) => kind[1]).filter((other) => other !== name);
    command.addOption(
      new Option(hasShortCompound ? flags : flags.replace('-C, ', ''), `the target is ${what}`).conflicts(others),
    );
  }
  return command.option(
    '--delimiter <text>',
    'what separates the keys in a grain or pillar target, in place of a colon',
  );
}

export function addJobOptions(command: Command): Command {
  addTargetOptions(command)
    .option('--preview-target', 'list the minions that match, and run nothing')
    .option(
      '-t, --timeout <time>',
      'how long each minion has to start the job (15 s); a started job is always waited for',
      readDuration,
    )
    .option('--ttl <time>', 'keep the job queued this long for minions that are away, such as 24h', readDuration)
    .option('--deadline <time>', 'end the job on a minion this long after it started there', readDuration)
    .option(
      '--stall-timeout <time>',
      'end it when it has neither finished a state nor printed anything for this long',
      readDuration,
    )
    .option('--async', 'print the job id and return at once')
    .option('-s, --static', 'print all results together at the end')
    .option('-b, --batch <size>', 'run on at most this many minions at once, or this percentage', readCountOrShare)
    .option('--batch-wait <time>', "wait this long before filling a finished minion's place", readDuration)
    .option('--batch-safe-limit <count>', 'run as a batch if the target matches this many or more', readCount)
    .option('--batch-safe-size <count>', `the size of that batch (${SAFE_BATCH_SIZE})`, readCount)
    .option('--failhard', 'stop a batch at its first failure')
    .option(
      '--max-failures <count>',
      'stop a batch when this many minions have failed, or this percentage',
      readCountOrShare,
    )
    .option('--subset <count>', 'run on this many of the matching minions, chosen at random', readCount)
    .option('--args-separator <word>', 'what separates the arguments of several functions', ',')
    .option('--metadata <yaml>', 'store this with the job')
    .option('-v, --verbose', 'announce the job and its id')
    .option('--show-jid', 'print the job id first')
    .option('-p, --progress', 'count the answers on standard error')
    .option('--hide-timeout', 'leave out minions that give no answer, also from the exit status')
    .option('--summary', 'end with a count of the answers');
  addOutputOptions(addArgumentOptions(command));
  refuseOptions(addAccessOptions(addReturnerOptions(command)), '-R, --range');
  return refuseOptions(command, '--module-executors <list>', '--executor-opts <yaml>', '--config-dump');
}

export function targetOf(flags: JobFlags, text: string): { tgt: Value; tgtType: string } {
  const tgtType = TARGET_KINDS.find(([, name]) => flags[name])?.[2] ?? 'glob';
  return { tgtType, tgt: tgtType === 'list' ? text.split(/[\s,]+/).filter(Boolean) : text };
}

function callOf(flags: JobFlags, names: string, words: readonly string[]): Pick<JobSpec, 'fun' | 'arg'> {
  if (!names.includes(',')) return { fun: names, arg: parseArguments(words, flags.unparsed) };
  const fun = names.split(',').filter(Boolean);
  const groups: string[][] = [[]];
  for (const word of words) {
    if (word === flags.argsSeparator) groups.push([]);
    else groups.at(-1)?.push(word);
  }
  if (words.length > 0 && groups.length !== fun.length) {
    throw new BrineError(
      'argument.invalid',
      `${fun.length} functions need ${fun.length} lists of arguments, with '${flags.argsSeparator}' between them`,
    );
  }
  return { fun, arg: fun.map((_, index) => parseArguments(groups[index] ?? [], flags.unparsed)) };
}

export function submissionOf(
  flags: JobFlags,
  opts: Dict,
  target: string,
  fun: string,
  words: readonly string[],
): Submission {
  const metadata = flags.metadata === undefined ? null : parseValue(flags.metadata);
  const returners = returnersOf(flags, () => mayHaveReturners(opts));
  const extras = { metadata, deadlineMs: flags.deadline, stallMs: flags.stallTimeout, returners };
  const spec = checkedSpec({
    ...targetOf(flags, target),
    ...callOf(flags, fun, words),
    user: operatorName(),
    ...extras,
  });
  const { maxFailures } = flags;
  if (maxFailures && !flags.batch)
    throw new BrineError('argument.invalid', '--max-failures needs --batch: without it, every minion starts at once');
  const { batch, batchSafeLimit: from, batchSafeSize: size = SAFE_BATCH_SIZE, subset, delimiter } = flags;
  const usual = flags.async ? ASYNC_TTL_MS : (flags.timeout ?? Math.round(setting(opts, 'timeout') * 1000));
  return {
    spec,
    subset,
    delimiter,
    idempotencyKey: randomUUID(),
    ttlMs: flags.ttl ?? usual,
    waitForGone: flags.async === true || (flags.ttl ?? flags.timeout) !== undefined,
    batch: batch && {
      ...batch,
      maxFailures,
      waitMs: flags.batchWait ?? 0,
      failhard: flags.failhard ?? setting(opts, 'failhard'),
    },
    safeBatch: from === undefined ? undefined : { from, size },
  };
}
