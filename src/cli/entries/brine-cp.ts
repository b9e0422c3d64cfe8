// Copies files to the minions that a target matches, as a row of jobs.
import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { followJob, type MinionAnswer } from '../../client/follow.ts';
import { submissionFor } from '../../client/submission.ts';
import { setting } from '../../config/settings.ts';
import { str } from '../../lang/repr.ts';
import { Dict } from '../../lang/values.ts';
import { operatorName } from '../../system/operator.ts';
import { configFor, EXIT, newCommand, runCommand } from '../command.ts';
import { loadsOf, planCopies } from '../copy-parts.ts';
import { addTargetOptions, type JobFlags, readDuration, targetOf } from '../job-options.ts';
import { awayReporter, warnOfUnmatched } from '../job-report.ts';
import { reachMaster } from '../master-access.ts';
import { addOutputOptions, outputOverrides, Printer } from '../printer.ts';
import { warn } from '../streams.ts';

interface Flags extends JobFlags {
  chunked?: boolean;
  compression: boolean;
}

const command = newCommand('brine-cp', 'Copy files of any size to the minions that a target matches.')
  .argument('<target>', 'a glob for ids, unless an option says otherwise')
  .argument('<paths...>', 'the sources, and then the destination')
  .option('-C, --chunked', "also copy directories and the files' modes, and make missing directories")
  .option('-n, --no-compression', 'send the content as it is')
  .option('-t, --timeout <time>', 'how long each minion has to start on each part (15 s)', readDuration);
addOutputOptions(addTargetOptions(command, { hasShortCompound: false }));

/** By path. A file's first failure is its cause, and those of its later parts follow from it. */
function noteAnswer(outcomes: Dict, answer: Dict): void {
  for (const [path, outcome] of answer) if ((outcomes.get(path) ?? true) === true) outcomes.set(path, outcome);
}

/** With `isMidFile`, the last file that the minion has told of is not in place. */
function noteDropout(outcomes: Dict, reason: string, dest: string, isMidFile: boolean): void {
  const path = (isMidFile ? [...outcomes.keys()].at(-1) : undefined) ?? dest;
  outcomes.set(path, `The copy stopped here: ${reason}`);
}

await runCommand<Flags>(command, async (flags, [target = '', ...sources]) => {
  const dest = sources.pop() ?? '';
  if (sources.length === 0) return command.error('error: give at least one source, and a destination');
  const config = configFor('master', flags, outputOverrides(flags));
  const printer = new Printer(config.opts, flags);
  const copies = planCopies(sources, dest, flags.chunked === true);
  const control = await reachMaster(config, new URL('master-helper.js', import.meta.url), { needsMinions: true });
  const [results, onAway] = [new Map<string, Dict>(), awayReporter()];
  const options = {
    ttlMs: flags.timeout ?? setting(config.opts, 'timeout') * 1000,
    waitForGone: flags.timeout !== undefined,
    delimiter: flags.delimiter,
  };
  let [aim, hasUnknown, isMidFile] = [targetOf(flags, target), false, false];

  for (const { parts, content } of loadsOf(copies, flags.chunked === true)) {
    const payload = flags.compression ? gzipSync(content, { level: 1 }) : content;
    const spec = { ...aim, fun: 'cp.recv_parts', arg: [parts, flags.compression], user: operatorName(), payload };
    const { jid, away, ...match } = await control('job.submit', submissionFor(spec, randomUUID(), options));
    warnOfUnmatched(match);
    hasUnknown ||= match.unknown.length > 0;
    if (jid === null && results.size === 0) {
      warn('No minions matched the target. Nothing was copied.');
      return EXIT.noMinions;
    }
    onAway(away);
    const answers = new Map<string, MinionAnswer>();
    if (jid !== null) {
      for await (const answer of followJob(control, jid, onAway)) answers.set(answer.minion, answer);
      await control('job.dropPayload', jid);
    }
    const remaining: string[] = [];
    for (const minion of new Set([...answers.keys(), ...match.unknown.filter((id) => results.has(id))])) {
      const outcomes = results.get(minion) ?? new Dict();
      results.set(minion, outcomes);
      const value = answers.get(minion)?.value ?? 'its key is no longer accepted';
      if (value instanceof Dict) {
        noteAnswer(outcomes, value);
        remaining.push(minion);
      } else noteDropout(outcomes, str(value), dest, isMidFile);
    }
    if (remaining.length === 0) break;
    // The target is matched once: a minion that comes to match later has missed the first parts.
    [aim, isMidFile] = [{ tgt: remaining, tgtType: 'list' }, !parts.at(-1)?.has('sha256')];
  }
  await printer.print(new Dict(results));
  const isWhole = [...results.values()].every((outcomes) => [...outcomes.values()].every((each) => each === true));
  return isWhole && !hasUnknown ? EXIT.ok : EXIT.failure;
});
