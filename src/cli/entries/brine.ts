// Runs a function on the minions that a target matches.
import { setting } from '../../config/settings.ts';
import { encodeValue } from '../../link/codec.ts';
import { detailedStatus } from '../../system/failure-choice.ts';
import { accessOf } from '../access-options.ts';
import { configFor, EXIT, newCommand, runCommand } from '../command.ts';
import { addJobOptions, type JobFlags, submissionOf, targetOf } from '../job-options.ts';
import { awayReporter, causeLines, howToFollow, printSummary, warnOfUnmatched } from '../job-report.ts';
import { leaveOnSignal } from '../leaving.ts';
import { reachMaster } from '../master-access.ts';
import { printAnswers } from '../print-answers.ts';
import { outputOverrides, Printer } from '../printer.ts';
import { say, warn } from '../streams.ts';

const command = newCommand('brine', 'Run a function on the minions that a target matches.')
  .argument('[target]', 'a glob for ids, unless an option says otherwise')
  .argument('[function]')
  .argument('[arguments...]');
addJobOptions(command);

await runCommand<JobFlags>(command, async (flags, given) => {
  const config = configFor('master', flags, outputOverrides(flags));
  const { opts } = config;
  const printer = new Printer(opts, flags);
  if (flags.doc) {
    await printer.print(await (await import('../documentation.ts')).functionDocs(opts, given.slice(-1)));
    return EXIT.ok;
  }
  const [target, fun, ...words] = given;
  if (target === undefined || (fun === undefined && !flags.previewTarget)) return command.help({ error: true });
  const control = await reachMaster(config, new URL('master-helper.js', import.meta.url), {
    needsMinions: true,
    access: await accessOf(flags),
    patienceMs: setting(opts, 'job_lost_seconds') * 1000,
    onLost: () => warn('The master has stopped. Minions keep their results; waiting for it to come back.'),
  });

  if (flags.previewTarget || fun === undefined) {
    const { tgt, tgtType } = targetOf(flags, target);
    const match = await control('target.resolve', { tgt: encodeValue(tgt), tgtType, delimiter: flags.delimiter });
    warnOfUnmatched(match);
    await printer.print(match.minions);
    return EXIT.ok;
  }

  const submitting = control('job.submit', submissionOf(flags, opts, target, fun, words));
  leaveOnSignal(
    submitting.then(({ jid }) => jid),
    flags.configDir,
  );
  const { jid, away, ...match } = await submitting;
  const showsMissing = !flags.hideTimeout && setting(opts, 'show_timeout');
  warnOfUnmatched(match);
  if (jid === null) {
    warn('No minions matched the target. No job was made.');
    return EXIT.noMinions;
  }
  if (flags.async) say(`Executed command with job ID: ${jid}`);
  else if (flags.verbose) say(`Executing job with jid ${jid}\n${'-'.repeat(43)}\n`);
  else if (flags.showJid ?? setting(opts, 'show_jid')) say(`jid: ${jid}`);
  const onAway = showsMissing ? awayReporter() : () => {};
  onAway(away);
  if (flags.async) return EXIT.ok;

  const answers = await printAnswers({
    control,
    printer,
    jid,
    isStatic: flags.static,
    onCount: (count) => flags.progress && warn(`${count} of ${match.minions.length} minions have answered`),
    showsMissing,
    onAway,
  }).catch((error) => {
    warn(howToFollow(jid, flags.configDir));
    throw error;
  });
  const failures = answers.filter(({ status, didReturn }) => status !== 'succeeded' && (didReturn || showsMissing));
  const wantsSummary = flags.summary ?? setting(opts, 'cli_summary');
  if (wantsSummary) printSummary(answers, flags.verbose === true);
  // Unasked, it goes to standard error, since scripts read the results.
  if (wantsSummary || answers.length > 1)
    causeLines(failures, flags.verbose === true).forEach(wantsSummary ? say : warn);
  if (showsMissing && answers.some(({ status }) => status === 'sent' || status === 'lost')) {
    warn(`Some answers may still come. To see them:\n    brine-run jobs.status ${jid}`);
  }
  const codes = failures.map(({ failure }) => failure?.code ?? 'job.lost');
  if (showsMissing && match.unknown.length > 0) codes.push('argument.invalid');
  if (codes.length === 0) return EXIT.ok;
  return flags.detailedExitCodes ? detailedStatus(codes) : EXIT.failure;
});
