// Who a command runs as, and with which variables.
import type { Context } from '../../contract/context.ts';
import { currentUser, findGroup, findUser, identityOf, type User } from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';
import { type Identity, runProgram, which } from '../../system/programs.ts';
import type { RunOptions } from './options.ts';

const LOCALE_CATEGORIES =
  'CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION';
const C_LOCALE = Object.fromEntries([
  ...LOCALE_CATEGORIES.split(' ').map((name) => [`LC_${name}`, 'C']),
  ['LANGUAGE', 'C'],
]);
const LOGIN_TIMEOUT_MS = 60_000;

export function userNamed(runas: string): User {
  const user = findUser(runas);
  if (!user) throw new BrineError('cmd.not_started', `the user '${runas}' does not exist`);
  return user;
}

export function identityFor({ runas, group }: RunOptions): Identity | undefined {
  const user = runas ? userNamed(runas) : group ? currentUser() : undefined;
  if (!user) return undefined;
  const gid = group ? findGroup(group)?.gid : user.gid;
  if (gid === undefined) throw new BrineError('cmd.not_started', `the group '${group}' does not exist`);
  return identityOf(user, gid);
}

export async function environmentFor(
  context: Context,
  options: RunOptions,
  shell: string,
): Promise<Context['environment']> {
  // NOTIFY_SOCKET would let a child speak to systemd in the daemon's name.
  const { NOTIFY_SOCKET: _, ...inherited } = context.environment;
  const user = options.runas ? userNamed(options.runas) : undefined;
  const environment: Context['environment'] = {
    ...(!options.clean_env && inherited),
    ...(options.reset_system_locale !== false && C_LOCALE),
    ...(user && {
      ...(await loginEnvironment(context, user, shell)),
      USER: user.name,
      LOGNAME: user.name,
      HOME: user.home,
    }),
    ...options.env,
    // It marks the job's processes, so that ending the job finds them.
    BRINE_JOB: inherited.BRINE_JOB,
  };
  if (options.prepend_path) environment.PATH = [options.prepend_path, environment.PATH].filter(Boolean).join(':');
  return environment;
}

/** What the user's login sets, profile included. Only root can ask without a password. */
async function loginEnvironment(context: Context, user: User, shell: string): Promise<Record<string, string>> {
  const su = which('su');
  if (!su || process.geteuid?.() !== 0) return {};
  // A profile may print; the variables follow the first NUL.
  const script = "printf '\\0'; exec /bin/cat /proc/self/environ";
  const options = { env: context.environment, cwd: '/', timeoutMs: LOGIN_TIMEOUT_MS };
  const { stdout, stderr } = await runProgram([su, '-s', shell, '-', user.name, '-c', script], options);
  const [, ...assignments] = stdout.toString().split('\0');
  if (assignments.length === 0)
    context.log.warning(`Cannot read the login environment of ${user.name}: ${stderr.toString().trim()}`);
  return Object.fromEntries(assignments.filter(Boolean).map((assignment) => assignment.split(/=(.*)/s, 2)));
}
