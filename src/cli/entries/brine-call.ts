// Runs one function on this host.
import { resolve } from 'node:path';
import { dict, type Dict } from '../../lang/values.ts';
import { callHere } from '../../minion/call.ts';
import { isOwnReturner } from '../../returners/index.ts';
import { detailedStatus } from '../../system/failure-choice.ts';
import { operatorName } from '../../system/operator.ts';
import { parseArguments, parseValue } from '../../lang/command-line.ts';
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
import { createLogger } from '../logging.ts';
import { addOutputOptions, type OutputFlags, outputOverrides, Printer } from '../printer.ts';
import { addReturnerOptions, type ReturnerFlags, returnersOf } from '../returner-options.ts';
import { warn } from '../streams.ts';

interface Flags extends CommonFlags, OutputFlags, ArgumentFlags, ReturnerFlags {
  local?: boolean;
  id?: string;
  master?: string;
  fileRoot?: string[];
  pillarRoot?: string[];
  moduleDirs?: string[];
  statesDir?: string[];
  grains?: boolean;
  skipGrains?: boolean;
  retcodePassthrough?: boolean;
  metadata?: boolean;
  setMetadata?: string;
  returnEvent: boolean;
  timeout: string;
}

const folderList = (folder: string, earlier: string[] = []) => [...earlier, resolve(folder)];

const command = newCommand('brine-call', 'Run one function on this host.')
  .argument('[function]')
  .argument('[arguments...]')
  .option('--local', 'use no master')
  .option('--id <id>', 'act as this minion')
  .option('--master <address>', 'use this master')
  .option('--file-root <folder>', 'the base environment of the state tree', folderList)
  .option('--pillar-root <folder>', 'the base environment of the pillar tree', folderList)
  .option('-m, --module-dirs <folder>', 'also load execution modules from here', folderList)
  .option('--states-dir <folder>', 'also load state modules from here', folderList)
  .option('-g, --grains', 'show the grains')
  .option('--skip-grains', 'collect no grains')
  .option('--refresh-grains-cache', 'accepted for Salt scripts; grains are never cached')
  .option('--retcode-passthrough', "exit with the function's own return code")
  .option('--metadata', "show the job's id and return code with its result")
  .option('--set-metadata <yaml>', 'store this with the job')
  .option('--no-return-event', 'do not record the job on the master')
  .option('-t, --timeout <seconds>', 'how long to keep trying to reach the master', '60');
addOutputOptions(addArgumentOptions(command));
refuseOptions(addReturnerOptions(command), '--proxyid <id>');
refuseOptions(command, '--module-executors <list>', '--executor-opts <yaml>', '--cachedir <folder>');

function overrides(flags: Flags): Dict {
  return dict({
    id: flags.id,
    master: flags.master,
    file_client: flags.local ? 'local' : undefined,
    file_roots: flags.fileRoot && dict({ base: flags.fileRoot }),
    pillar_roots: flags.pillarRoot && dict({ base: flags.pillarRoot }),
    module_dirs: flags.moduleDirs,
    states_dirs: flags.statesDir,
    __cli: 'salt-call',
  });
}

await runCommand<Flags>(command, async (flags, given) => {
  const [fun, ...words] = flags.doc ? ['sys.doc', ...given] : flags.grains ? ['grains.items'] : given;
  if (fun === undefined) return command.help({ error: true });
  const config = configFor('minion', flags, outputOverrides(flags), overrides(flags));
  const printer = new Printer(config.opts, flags);
  const arg = parseArguments(words, flags.unparsed);
  const { jid, id, execution } = await callHere(config, createLogger(config.opts, { toFile: Boolean(flags.logFile) }), {
    fun,
    arg,
    user: operatorName(),
    skipGrains: flags.skipGrains === true,
    returners: returnersOf(flags, (name) => isOwnReturner(config, name)),
    record: flags.returnEvent,
    metadata: flags.setMetadata === undefined ? null : parseValue(flags.setMetadata),
    patienceMs: (Number(flags.timeout) || 60) * 1000,
  });
  const { value, retcode, outputter, failure } = execution;
  const detailed = flags.detailedExitCodes && failure ? detailedStatus([failure.code]) : undefined;
  if (execution.threw) {
    warn(String(value));
    return detailed ?? (failure?.code === 'function.not_found' ? 255 : EXIT.failure);
  }
  const shown = flags.metadata ? dict({ jid, id, fun, fun_args: arg, retcode, return: value }) : value;
  await printer.print(dict({ local: shown }), {
    outputter: flags.metadata ? undefined : outputter,
    isFailure: retcode !== 0,
  });
  return detailed ?? (flags.retcodePassthrough ? retcode : retcode && EXIT.failure);
});
