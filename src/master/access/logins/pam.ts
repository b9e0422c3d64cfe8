// Logins by the host's PAM, through `pamtester`.
import { str } from '../../../lang/repr.ts';
import { BrineError } from '../../../system/failure.ts';
import { runProgram } from '../../../system/programs.ts';
import { SYSTEM_FOLDERS, which } from '../../../system/which.ts';
import type { Backend } from './backend.ts';

const TIMEOUT_MS = 30_000;

export async function groupsOfAccount(username: string): Promise<string[]> {
  const { stdout } = await runProgram(['id', '-Gnz', '--', username], { timeoutMs: TIMEOUT_MS });
  return stdout.toString().split('\0').filter(Boolean);
}

export const pam: Backend = async ({ username, password, opts }) => {
  const program = which('pamtester', [process.env.PATH, ...SYSTEM_FOLDERS].join(':'));
  if (!program) throw new BrineError('config.invalid', 'PAM logins need the program pamtester, which is not installed');
  // PAM reads a line, and would take the right password with anything after it.
  if (username.startsWith('-') || /[\0\r\n]/.test(password)) return undefined;
  const service = str(opts.get('auth.pam.service') ?? 'login');
  // The second step refuses an account that has expired.
  const { status, timedOut } = await runProgram([program, service, username, 'authenticate', 'acct_mgmt'], {
    input: `${password}\n`,
    timeoutMs: TIMEOUT_MS,
  });
  if (timedOut) throw new BrineError('cmd.timeout', `PAM did not answer within ${TIMEOUT_MS / 1000} s`);
  return status === 0 ? groupsOfAccount(username) : undefined;
};
