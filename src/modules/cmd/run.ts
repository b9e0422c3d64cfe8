// Runs one command with all of Salt's options.
import { isAbsolute } from 'node:path';
import { statSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import type { StateContext } from '../../contract/declare.ts';
import { decodeText } from '../../lang/encodings.ts';
import { splitWords } from '../../lang/shlex.ts';
import { type Dict, dict } from '../../lang/values.ts';
import { expandHome } from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';
import { LOG_LEVELS } from '../../system/log.ts';
import { type ProgramResult, runProgram, startInBackground } from '../../system/programs.ts';
import { isExecutable } from '../../system/which.ts';
import { renderText } from '../cp/templates.ts';
import { environmentFor, identityFor } from './environment.ts';
import type { RunOptions } from './options.ts';

export interface CommandResult {
  readonly pid: number;
  /** Null for a command left in the background. */
  readonly retcode: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly timedOut?: boolean;
}

export function resultToDict({ pid, retcode, stdout, stderr }: CommandResult): Dict {
  return dict({ pid, retcode, stdout, stderr });
}

/** A shell is used only if `python_shell` is true, and never for a list of several words. */
export async function runCommand(
  context: Context,
  given: string | readonly string[],
  asked: RunOptions,
): Promise<CommandResult> {
  const options = { ...asked, runas: asked.runas ?? context.runas };
  const render = async (text: string) =>
    options.template
      ? renderText(context, { engine: options.template, saltenv: options.saltenv }, text, '<command>')
      : text;
  const words = await Promise.all((typeof given === 'string' ? [given] : given).map(render));
  const shell = options.shell || context.environment.SHELL || '/bin/sh';
  if (!isExecutable(shell)) throw new BrineError('cmd.not_started', `the shell ${shell} is not available`);
  const usesShell = options.python_shell && words.length === 1;
  const argv = usesShell ? [shell, '-c', words[0]!] : typeof given === 'string' ? splitWords(words[0]!) : words;
  const programOptions = {
    identity: identityFor(options),
    cwd: workingDirectory(context, options.cwd && (await render(options.cwd)), options.runas),
    env: await environmentFor(context, options, shell),
    input: options.stdin_raw_newlines ? options.stdin : options.stdin?.replaceAll('\\n', '\n'),
    timeoutMs: options.timeout ? options.timeout * 1000 : undefined,
    mergeStderr: options.redirect_stderr,
    umask: options.umask,
    onOutput: showsProgress(context, options) ? context.job.output : undefined,
  };
  if (options.bg) return { pid: await startInBackground(argv, programOptions), retcode: null, stdout: '', stderr: '' };
  const result = interpret(await runProgram(argv, programOptions), words.join(' '), options);
  logResult(context, words[0] ?? '', result, options);
  return options.hide_output ? { ...result, stdout: '', stderr: '' } : result;
}

function workingDirectory(context: Context, cwd: string | undefined, runas = ''): string {
  const isFolder = (path: string) => isAbsolute(path) && statSync(path, { throwIfNoEntry: false })?.isDirectory();
  if (cwd && !isFolder(cwd)) {
    throw new BrineError('cmd.not_started', `the working directory '${cwd}' is not the absolute path of a directory`);
  }
  const home = expandHome(`~${runas}`, context.environment.HOME);
  return cwd || (isFolder(home) ? home : '/');
}

function interpret(finished: ProgramResult, commandLine: string, options: RunOptions): CommandResult {
  const [stdout = '', stderr = ''] = [finished.stdout, finished.stderr].map((bytes) => {
    const text = decodeText(bytes, options.output_encoding);
    return options.rstrip === false ? text : text.trimEnd();
  });
  const { pid, status, timedOut } = finished;
  if (timedOut) {
    // Scripts look for these words, as Salt's own ignore_timeout does.
    const notice = `${commandLine} : Timed out after ${options.timeout} seconds`;
    return { pid, retcode: 1, stdout: stdout ? `${stdout}\n${notice}` : notice, stderr, timedOut };
  }
  const isAccepted =
    options.success_retcodes?.includes(status) ||
    options.success_stdout?.some((text) => stdout.includes(text)) ||
    options.success_stderr?.some((text) => stderr.includes(text));
  return { pid, retcode: isAccepted ? 0 : status, stdout, stderr };
}

/** Only a command whose output will be in the job's result anyway. One that a template runs may print a secret. */
function showsProgress(context: Context, { hide_output, output_loglevel = 'debug' }: RunOptions): boolean {
  const isOwn =
    'state' in context
      ? (context as StateContext).state.low.get('state') === 'cmd'
      : context.job.fun.startsWith('cmd.');
  return isOwn && !hide_output && LOG_LEVELS.some((each) => each !== 'quiet' && each === output_loglevel.toLowerCase());
}

/** A misspelt level does not stop the command. It may have been meant to hide a secret, so nothing is logged. */
function levelNamed(context: Context, name = 'debug'): (typeof LOG_LEVELS)[number] {
  const level = LOG_LEVELS.find((each) => each === name.toLowerCase().replace(/^warn$/, 'warning'));
  if (!level) context.log.warning(`output_loglevel must be one of ${LOG_LEVELS.join(', ')}, not '${name}'`);
  return level ?? 'quiet';
}

/** Only the program is named: arguments often hold secrets. */
function logResult(context: Context, commandLine: string, result: CommandResult, options: RunOptions): void {
  const level = levelNamed(context, options.output_loglevel);
  if (level === 'quiet') return;
  const program = commandLine.split(/\s+/).find((word) => word && !word.includes('=')) ?? '';
  context.log.log(
    result.retcode && !options.ignore_retcode ? 'error' : level,
    `Command '${program}' exited with status ${result.retcode}`,
  );
  if (result.stdout) context.log.log(level, `stdout: ${result.stdout}`);
  if (result.stderr) context.log.log(level, `stderr: ${result.stderr}`);
}
