// Runs one function on the master.
import { encodeValue, decodeValue } from '../../link/codec.ts';
import { dict } from '../../lang/values.ts';
import { detailedStatus } from '../../system/failure-choice.ts';
import { operatorName } from '../../system/operator.ts';
import { parseArguments } from '../arguments.ts';
import {
  addArgumentOptions,
  type ArgumentFlags,
  type CommonFlags,
  configFor,
  EXIT,
  newCommand,
  refuseLogins,
  refuseOptions,
  runCommand,
} from '../command.ts';
import { reachMaster, throughStore } from '../master-access.ts';
import { addOutputOptions, type OutputFlags, outputOverrides, Printer } from '../printer.ts';

interface Flags extends CommonFlags, OutputFlags, ArgumentFlags {
  timeout?: string;
  quiet?: boolean;
}

const command = newCommand('brine-run', 'Run one function on the master.')
  .argument('[function]')
  .argument('[arguments...]')
  .option('-t, --timeout <seconds>', 'how long manage.status, manage.up and manage.down wait')
  .option('--quiet', 'print no result')
  .option('--skip-grains', 'accepted for Salt scripts; runners collect no grains');
addOutputOptions(addArgumentOptions(command));
refuseOptions(refuseLogins(command), '--async', '--jid <jid>');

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
  const control = await (fun.startsWith('store.') ? throughStore : reachMaster)(
    config,
    new URL('master-helper.js', import.meta.url),
  );
  if (fun === 'state.event') return (await import('../watch-events.ts')).watchEvents(control, arg);
  const { value, outputter, isFailure } = await control('runner.call', {
    fun,
    arg: encodeValue(arg),
    user: operatorName(),
  });
  await printer.print(decodeValue(value), { outputter, isFailure });
  if (!isFailure) return EXIT.ok;
  return flags.detailedExitCodes ? detailedStatus(['function.failed']) : EXIT.failure;
});
