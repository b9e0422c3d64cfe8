// Runs one function on the master.
import { randomUUID } from 'node:crypto';
import type { Control } from '../../client/control-api.ts';
import { checkedSpec } from '../../client/submission.ts';
import { setting } from '../../config/settings.ts';
import { bindArguments } from '../../contract/bind.ts';
import { p } from '../../contract/params.ts';
import { splitArguments } from '../../lang/arguments.ts';
import { encodeValue, decodeValue } from '../../link/codec.ts';
import { dict } from '../../lang/values.ts';
import { masterSpec } from '../../link/job.ts';
import { needsProcess } from '../../master/runs/api.ts';
import { detailedStatus } from '../../system/failure-choice.ts';
import { BrineError } from '../../system/failure.ts';
import { JID_PATTERN } from '../../system/jid.ts';
import { operatorName } from '../../system/operator.ts';
import { parseArguments } from '../../lang/command-line.ts';
import { type AccessFlags, accessOf, addAccessOptions } from '../access-options.ts';
import {
  addArgumentOptions,
  type ArgumentFlags,
  type CommonFlags,
  configFor,
  EXIT,
  newCommand,
  refuseOptions,
  runCommand,
} from '../command.ts';
import { awayReporter, causeLines } from '../job-report.ts';
import { leaveOnSignal } from '../leaving.ts';
import { reachMaster, throughStore } from '../master-access.ts';
import { printAnswers } from '../print-answers.ts';
import { addOutputOptions, type OutputFlags, outputOverrides, Printer } from '../printer.ts';
import { say, warn } from '../streams.ts';

interface Flags extends CommonFlags, AccessFlags, OutputFlags, ArgumentFlags {
  timeout?: string;
  quiet?: boolean;
  async?: boolean;
}

const command = newCommand('brine-run', 'Run one function on the master.')
  .argument('[function]')
  .argument('[arguments...]')
  .option('-t, --timeout <seconds>', 'how long manage.status, manage.up and manage.down wait')
  .option('--async', 'store it as a job, print the job id and return at once')
  .option('--quiet', 'print no result')
  .option('--skip-grains', 'accepted for Salt scripts; runners collect no grains');
addOutputOptions(addArgumentOptions(command));
refuseOptions(addAccessOptions(command), '--jid <jid>');

async function watch(control: Control, printer: Printer, flags: Flags, jid: string): Promise<number> {
  if (!JID_PATTERN.test(jid)) throw new BrineError('argument.invalid', `'${jid}' is not a job id`);
  leaveOnSignal(Promise.resolve(jid), flags.configDir);
  const answers = await printAnswers({ control, printer, jid, showsMissing: true, onAway: awayReporter() });
  const failures = answers.filter(({ status }) => status !== 'succeeded');
  if (answers.length > 1) causeLines(failures, false).forEach((line) => warn(line));
  if (failures.length === 0) return EXIT.ok;
  return flags.detailedExitCodes
    ? detailedStatus(failures.map(({ failure }) => failure?.code ?? 'job.lost'))
    : EXIT.failure;
}

await runCommand<Flags>(command, async (flags, given) => {
  const [fun = '', ...words] = flags.doc || given.length === 0 ? ['doc.runner', ...given] : given;
  const config = configFor(
    'master',
    flags,
    outputOverrides(flags),
    dict({ output: flags.quiet ? 'quiet' : undefined }),
  );
  const printer = new Printer(config.opts, flags);
  const isPing = /^manage\.(status|up|down)$/.test(fun) && !words.some((word) => word.startsWith('timeout='));
  const arg = parseArguments(isPing && flags.timeout ? [...words, `timeout=${flags.timeout}`] : words, flags.unparsed);
  const helperScript = new URL('master-helper.js', import.meta.url);
  const isStored = flags.async || needsProcess(`runner.${fun}`);
  const isLong = isStored || fun === 'jobs.watch' || fun === 'state.event';
  const patience = {
    patienceMs: setting(config.opts, 'job_lost_seconds') * 1000,
    onLost: () => warn('The master has stopped; waiting for it to come back.'),
  };
  const access = await accessOf(flags);
  const control = await (fun.startsWith('store.') && !access.proof && access.urls.length === 0
    ? throughStore(config, helperScript)
    : reachMaster(config, helperScript, { access, ...(isLong && patience) }));
  const user = operatorName();
  if (isStored) {
    const jid = await control('run.submit', {
      spec: checkedSpec(masterSpec(`runner.${fun}`, arg, user)),
      idempotencyKey: randomUUID(),
    });
    if (!flags.async) return watch(control, printer, flags, jid);
    say(`Executed command with job ID: ${jid}`);
    return EXIT.ok;
  }
  if (fun === 'state.event') return (await import('../watch-events.ts')).watchEvents(control, arg);
  if (fun === 'jobs.watch') {
    const { args, kwargs } = splitArguments(arg);
    return watch(control, printer, flags, bindArguments({ name: fun, params: { jid: p.text } }, args, kwargs).jid);
  }
  const { value, outputter, isFailure } = await control('runner.call', {
    fun,
    arg: encodeValue(arg),
    user,
    key: randomUUID(),
  });
  await printer.print(decodeValue(value), { outputter, isFailure });
  if (!isFailure) return EXIT.ok;
  return flags.detailedExitCodes ? detailedStatus(['function.failed']) : EXIT.failure;
});
