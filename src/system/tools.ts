// Runs the host's administration programs so that their output can be parsed, whatever the host's language.
import { BrineError, type FailureCode } from './failure.ts';
import { hideLogins } from './logins.ts';
import { JOB_MARKER } from './processes.ts';
import { runProgram } from './programs.ts';
import { SYSTEM_FOLDERS, which } from './which.ts';

type Environment = Readonly<Record<string, string | undefined>>;

export interface ToolOptions {
  readonly locale?: string | undefined;
  readonly env?: Environment | undefined;
  readonly input?: string | undefined;
  readonly timeoutMs?: number | undefined;
}

export interface ToolResult {
  readonly program: string;
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** What a program prints in the C locale for each cause. The first that fits counts. */
export type Symptoms = readonly (readonly [FailureCode, RegExp])[];

const COMMON_SYMPTOMS: Symptoms = [
  ['disk.full', /No space left on device|Disk quota exceeded/],
  ['permission.denied', /Permission denied|Read-only file system/],
];
const MAX_QUOTED_LINES = 25;
/** A full package listing runs to tens of megabytes. */
const MAX_LISTING_BYTES = 256 << 20;

/** A non-zero status is a result. Throws if the program is missing or runs out of time. */
export async function runTool(
  { environment }: { readonly environment: Environment },
  [program = '', ...args]: readonly string[],
  { env, input, timeoutMs, locale = 'C' }: ToolOptions = {},
): Promise<ToolResult> {
  // These programs start daemons, which must neither end with the job nor speak to systemd in the minion's name.
  const { [JOB_MARKER]: _marker, NOTIFY_SOCKET: _socket, ...inherited } = { ...environment, ...env };
  const PATH = [...new Set([...(inherited.PATH?.split(':') ?? []), ...SYSTEM_FOLDERS])].filter(Boolean).join(':');
  const { status, stdout, stderr, timedOut } = await runProgram([which(program, PATH) ?? program, ...args], {
    env: { ...inherited, PATH, LC_ALL: locale, LANGUAGE: 'C' },
    cwd: '/',
    input,
    timeoutMs,
    maxOutputBytes: MAX_LISTING_BYTES,
  });
  if (timedOut) throw new BrineError('cmd.timeout', `${program} gave no answer in ${timeoutMs! / 1000} seconds`);
  return { program, status, stdout: stdout.toString(), stderr: stderr.toString() };
}

export function diagnose({ stdout, stderr }: ToolResult, symptoms: Symptoms = []): FailureCode | undefined {
  return [...symptoms, ...COMMON_SYMPTOMS].find(([, pattern]) => pattern.test(`${stdout}\n${stderr}`))?.[0];
}

/** Without the progress that a terminal would have overwritten. */
export function lastLines(text: string): string {
  return text
    .replace(/[^\r\n]*\r(?!\n)|\r/g, '')
    .trim()
    .split('\n')
    .slice(-MAX_QUOTED_LINES)
    .join('\n');
}

/** Quotes the end of what the program said, without the logins of URLs. */
export function toolError(code: FailureCode, { program, status, stdout, stderr }: ToolResult): BrineError {
  const said = [stdout, stderr].map(lastLines).map(hideLogins).filter(Boolean);
  return new BrineError(code, [`${program} exited with status ${status}${said.length ? ':' : ''}`, ...said].join('\n'));
}

/** The standard output of a program that has succeeded. */
export function outputOf(result: ToolResult, otherwise: FailureCode, symptoms?: Symptoms): string {
  if (result.status === 0) return result.stdout;
  throw toolError(diagnose(result, symptoms) ?? otherwise, result);
}

export const flag = (option: string, isSet: boolean): string[] => (isSet ? [option] : []);

/** One word, so that the value is never read as an option. */
export const valued = (option: string, value: string | number | null | undefined): string[] =>
  value === undefined || value === null || value === '' ? [] : [`${option}=${value}`];
