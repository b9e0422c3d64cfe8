// What every command shares: common options, the Saltfile, logging, and errors without stack traces.
import { existsSync, readFileSync } from 'node:fs';
import { homedir, release } from 'node:os';
import { join } from 'node:path';
import { Command, CommanderError, Option } from 'commander';
import type { Role } from '../config/foreign.ts';
import { type Config, loadConfig } from '../config/load.ts';
import { readYamlDict } from '../config/yaml-file.ts';
import { str } from '../lang/repr.ts';
import { asList, Dict, dict } from '../lang/values.ts';
import { detailedStatus } from '../system/failure-choice.ts';
import { BrineError, failureCodeOf, messageOf } from '../system/failure.ts';
import { LOG_LEVELS } from '../system/log.ts';
import { BRINE_VERSION } from '../system/version.ts';
import { say, warn } from './streams.ts';

export const EXIT = { ok: 0, failure: 1, usage: 64, noMinions: 2, interrupted: 130, terminated: 143 } as const;

export interface CommonFlags {
  configDir?: string;
  saltfile?: string;
  logLevel?: string;
  logFile?: string;
  logFileLevel?: string;
}

/** Salt's other spellings of long options. */
const SPELLINGS = new Map(
  Object.entries({
    '--output': '--out',
    '--output-indent': '--out-indent',
    '--output-file': '--out-file',
    '--output-file-append': '--out-file-append',
    '--no-colour': '--no-color',
    '--force-colour': '--force-color',
    '--state_output': '--state-output',
    '--state_verbose': '--state-verbose',
    '--batch-size': '--batch',
    '--documentation': '--doc',
    '--eauth': '--auth',
    '--external-auth': '--auth',
    // Commander would read this as the negation of `--parse`.
    '--no-parse': '--unparsed',
  }),
);

/** Saltfiles name an option after the setting that it fills. */
const SALTFILE_NAMES = new Map(
  Object.entries({
    auth_timeout: '--timeout',
    cli_summary: '--summary',
    grains_run: '--grains',
    key_logfile: '--log-file',
    log_level_logfile: '--log-file-level',
    // `--metadata` is a switch in the one command that has this.
    metadata: '--set-metadata',
    mktoken: '--make-token',
    pillar_target: '--pillar',
    print_metadata: '--metadata',
    return_config: '--return_config',
    return_kwargs: '--return_kwargs',
    state_output_diff: '--output-diff',
  }),
);
/** These options turn their setting off. */
const SALTFILE_NEGATIONS = new Map(Object.entries({ gzip: '--no-compression', show_timeout: '--hide-timeout' }));

export function newCommand(
  name: string,
  description: string,
  { logLevelFlags = '-l, --log-level <level>' } = {},
): Command {
  return new Command(name)
    .description(description)
    .exitOverride()
    .version(`${name} ${BRINE_VERSION}`, '--version')
    .option('-V, --versions-report', 'show the versions of Brine, Node and the system')
    .on('option:versions-report', () => {
      say(`Brine: ${BRINE_VERSION}\nNode: ${process.versions.node}\nOpenSSL: ${process.versions.openssl}`);
      say(`System: ${process.platform} ${release()} ${process.arch}`);
      throw new CommanderError(EXIT.ok, 'versions', '');
    })
    .option('-c, --config-dir <folder>', 'read settings here, not in /etc/brine or /etc/salt')
    .option('--saltfile <file>', 'take default options from this file, not ./Saltfile')
    .addOption(new Option(logLevelFlags, 'how much to log on standard error').choices(LOG_LEVELS))
    .option('--log-file <file>', 'also log to this file')
    .addOption(new Option('--log-file-level <level>', 'how much to log there').choices(LOG_LEVELS))
    .addOption(new Option('--hard-crash').hideHelp());
}

/** Options of Salt's that Brine lacks are refused by name, since ignoring one would change what happens. */
export function refuseOptions(command: Command, ...allFlags: string[]): Command {
  for (const flags of allFlags) {
    const option = new Option(flags).hideHelp();
    command.addOption(option).on(`option:${option.name()}`, () => {
      throw new BrineError('unsupported', `the option ${option.long} is not supported`);
    });
  }
  return command;
}

export interface ArgumentFlags {
  unparsed?: string[];
  argsStdin?: boolean;
  doc?: boolean;
  detailedExitCodes?: boolean;
}

export function addArgumentOptions(command: Command): Command {
  return command
    .option('--unparsed <names>', 'keep these named arguments as text (also --no-parse)', (text) => text.split(','))
    .option('--args-stdin', 'read further options and arguments from standard input, one a line')
    .option('--detailed-exit-codes', 'on failure, exit with the status of the class of its cause')
    .option('-d, --doc', 'show the documentation of the functions named, or of all');
}

function saltfileWords(command: Command, words: readonly string[]): string[] {
  const index = words.findIndex((word) => word === '--saltfile' || word.startsWith('--saltfile='));
  const given = index < 0 ? process.env.SALT_SALTFILE : (words[index]?.split(/=(.*)/s)[1] ?? words[index + 1]);
  if (given && !existsSync(given)) throw new BrineError('config.invalid', `the Saltfile ${given} does not exist`);
  const file = given || ['Saltfile', join(homedir(), '.salt/Saltfile')].find((path) => existsSync(path));
  const sections = file ? readYamlDict(file) : new Dict();
  const section = sections.get(command.name()) ?? sections.get(command.name().replace('brine', 'salt'));
  return [...(section instanceof Dict ? section : [])].flatMap(([key, value]) => {
    const [plain, negation] = [`--${str(key).replaceAll('_', '-')}`, SALTFILE_NEGATIONS.get(str(key))];
    const [option] = [negation, SALTFILE_NAMES.get(str(key)), SPELLINGS.get(plain) ?? plain].flatMap(
      (flag) => command.options.find(({ long }) => long === flag) ?? [],
    );
    if (!option) warn(`${file}: ${command.name()} has no option for '${str(key)}', so it is ignored`);
    if (!option?.long) return [];
    if (option.required) return asList(value).map((item) => `${option.long}=${str(item)}`);
    return value === (negation === undefined) ? [option.long] : [];
  });
}

/** As in Salt, the start of a long option stands for it if it starts no other: `--state-out=terse`. */
function fullSpelling(command: Command, flag: string): string {
  const longs = command.options.flatMap(({ long }) => long ?? []);
  if (SPELLINGS.has(flag) || longs.includes(flag)) return SPELLINGS.get(flag) ?? flag;
  const meanings = [...longs, ...SPELLINGS.keys()]
    .filter((each) => each.startsWith(flag))
    .map((each) => SPELLINGS.get(each) ?? each);
  const [only, ...others] = new Set(meanings.filter((each) => longs.includes(each)));
  return only !== undefined && others.length === 0 ? only : flag;
}

function respell(command: Command, words: readonly string[]): string[] {
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  return words.map((word, index) =>
    index < end ? word.replace(/^--[\w-]+(?==|$)/, (flag) => fullSpelling(command, flag)) : word,
  );
}

/** Parses the command line, runs `main` and exits with the status that it returns. */
export async function runCommand<Flags extends CommonFlags>(
  command: Command,
  main: (flags: Flags, words: string[]) => Promise<number>,
): Promise<never> {
  let status: number;
  try {
    const words = process.argv.slice(2);
    if (words[0] === '--complete') {
      for (const candidate of await (await import('./completion.ts')).complete(command, words.slice(1))) say(candidate);
      process.exit(EXIT.ok);
    }
    if (words.includes('--args-stdin')) words.push(...readFileSync(0, 'utf8').split(/\r?\n/).filter(Boolean));
    command.parse(respell(command, [...saltfileWords(command, words), ...words]), { from: 'user' });
    status = await main(command.opts<Flags>(), command.args);
  } catch (error) {
    const failed = command.opts().detailedExitCodes ? detailedStatus([failureCodeOf(error)]) : EXIT.failure;
    status = error instanceof CommanderError ? error.exitCode && EXIT.usage : failed;
    const isBug = failureCodeOf(error) === 'internal' && error instanceof Error;
    if (!(error instanceof CommanderError)) warn(`${command.name()}: ${isBug ? error.stack : messageOf(error)}`);
  }
  process.exit(status);
}

export function configFor(role: Role, flags: CommonFlags, ...overrides: Dict[]): Config {
  const logging = dict({ log_level: flags.logLevel, log_file: flags.logFile, log_level_logfile: flags.logFileLevel });
  return loadConfig(role, flags.configDir, new Dict([logging, ...overrides].flatMap((each) => [...each])));
}

/** For a command of Salt's that Brine lacks: whatever the arguments, it says so and fails. */
export function runUnsupported(name: string, sentence: string): Promise<never> {
  return runCommand(newCommand(name, sentence).allowUnknownOption().allowExcessArguments(), async () => {
    throw new BrineError('unsupported', sentence);
  });
}
