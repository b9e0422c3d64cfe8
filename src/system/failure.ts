// Failures as values: the one list of causes, and how any error becomes one.
import { SourceError } from '../lang/source.ts';
import { dict, type Dict, PyError } from '../lang/values.ts';

/** Each code, whether trying again unchanged can help, and what to do about it. docs/failures.md lists them. */
export const FAILURES = {
  'account.busy': [true, 'End the processes of the user, or wait for the program that has locked the account files.'],
  'account.conflict': [false, 'Another account has that name or id, or the change needs to be allowed explicitly.'],
  'account.not_found': [false, 'Create the user or group first.'],
  'argument.invalid': [false, 'Correct the arguments; sys.doc lists them.'],
  'cmd.exit_status': [false, 'Read the output of the command.'],
  'cmd.not_started': [false, 'Check the program, its working directory and its user.'],
  'cmd.timeout': [true, 'Raise the timeout, or find out what the command waits for.'],
  'config.invalid': [false, 'Correct the setting.'],
  'database.refused': [
    false,
    'Read what the database server said. Check the login, and that what the state names exists.',
  ],
  'database.unreachable': [true, 'Check that the database server is running, and its address.'],
  'disk.full': [true, 'Free space on the file system.'],
  'docker.refused': [false, 'Read what Docker said, and check the image and the options.'],
  'docker.unreachable': [true, 'Check that Docker is running, and the address of its socket.'],
  'event.timeout': [true, 'Check the tag and id_list against brine-run state.event, or raise the timeout.'],
  'extension.crashed': [false, 'Correct the extension. Check what it had done before repeating the call.'],
  'extension.failed': [false, 'Correct the extension at the line given, or install what it imports.'],
  'extension.no_python': [false, 'Install python3, or name an interpreter in extension_python.'],
  'extension.timeout': [false, 'Find out what the extension waits for at the line given, or raise the limit.'],
  'file.conflict': [false, 'Something else is in the way at that path.'],
  'file.not_found': [false, 'Create the path first, or use makedirs.'],
  'function.failed': [false, 'Read the result.'],
  'function.not_found': [false, 'sys.list_functions shows what is available.'],
  'job.cancelled': [false, 'The job was stopped on request.'],
  'job.deadline': [false, 'The job was ended at its --deadline. Check what it had done before repeating it.'],
  'job.expired': [true, 'The job never started and never will. Use --ttl to wait for a minion that is away.'],
  'job.lost': [false, 'The job may or may not have run. Check the minion before repeating it.'],
  'job.stalled': [false, 'Find out what the last step was waiting for, or raise --stall-timeout.'],
  'limit.exceeded': [false, 'docs/limits.md lists the limits.'],
  'login.failed': [false, "Check the name, password and backend, or the token. The master's log has the reason."],
  'login.limited': [true, 'Wait, and find out what keeps sending a wrong password.'],
  'login.unavailable': [true, "The master's log says why the backend could not be asked."],
  'master.unreachable': [true, 'Check that the master is running and that this minion can reach it.'],
  'network.failed': [false, 'Read what the program said, and check the settings of the interface.'],
  'network.rolled_back': [false, 'The previous network configuration is back. Correct the new one.'],
  'permission.denied': [false, 'Check the user that Brine runs as, and the permissions of the path.'],
  'pillar.failed': [false, 'Correct the pillar; no state was run.'],
  'pkg.dependency': [false, 'The packages cannot be installed together. Check versions, pins and repositories.'],
  'pkg.failed': [false, 'Read what the package manager said.'],
  'pkg.held': [false, 'Release the hold, or pass update_holds: True.'],
  'pkg.locked': [true, 'Wait for the other package manager, or raise pkg.lock_timeout.'],
  'pkg.not_found': [false, 'Check the name and version, and that a repository which has them is enabled.'],
  'pkg.repo_unreachable': [true, 'Check the address of the repository, and the network or proxy on the way to it.'],
  'pkg.script_failed': [false, "Read the output of the package's own script."],
  'pkg.signature': [false, "Install the repository's current signing key, or check the mirror."],
  'render.failed': [false, 'Correct the file, its renderers or the keys that decrypt it.'],
  'render.jinja': [false, 'Correct the template at the line given.'],
  'render.json': [false, 'Correct the JSON at the line given.'],
  'render.yaml': [false, 'Correct the YAML at the line given.'],
  'requisite.failed': [false, 'Correct the state that this one depends on.'],
  'requisite.not_found': [false, 'Correct the requisite, or include the SLS that has its target.'],
  'service.failed': [false, 'Read what the service manager said.'],
  'service.masked': [false, 'Unmask the service, or pass unmask: True.'],
  'service.not_found': [false, 'Check the name, and install the package or unit file first.'],
  'service.start_failed': [false, "Read the end of the service's log, which comes with this failure."],
  'source.hash_mismatch': [false, 'Check source_hash against the source.'],
  'source.not_found': [false, 'Check the source path and the environment.'],
  'source.unreachable': [true, 'Check the server that holds the source.'],
  'ssh.key_mismatch': [false, 'Check the fingerprint and its hash type. The host may not be the one that you expect.'],
  'ssh.unreachable': [true, 'Check the name and port of the SSH server.'],
  'state.check_failed': [false, 'Run the check_cmd by hand to see why it fails.'],
  'state.compile': [false, 'Correct the SLS; no state was run.'],
  'state.disabled': [false, 'state.list_disabled shows what is disabled, and state.enable lifts it.'],
  'state.failed': [false, 'Read the comment of the state.'],
  'state.locked': [true, 'Wait for the other state run, or pass queue=True.'],
  'state.none': [false, 'There were no states to run. Check state.show_top and state.show_sls.'],
  'store.failed': [true, "Check the master's disk and database."],
  'store.unavailable': [true, 'Check that the database is running and that the master can reach it.'],
  'system.not_rebooted': [false, 'Find out what holds up the shutdown of the host.'],
  'target.none': [false, 'brine --preview-target shows which minions a target matches.'],
  internal: [false, 'This is a bug in Brine. The debug log has the details.'],
  interrupted: [false, 'The process died during the job. Check what it had done before repeating it.'],
  unsupported: [false, 'docs/salt-differences.md lists what is not supported.'],
} as const satisfies Record<string, readonly [retryable: boolean, hint: string]>;

export type FailureCode = keyof typeof FAILURES;

export interface Failure {
  /** A `FailureCode`; a newer peer may send one that this release does not know. */
  readonly code: string;
  readonly retryable: boolean;
  readonly hint: string;
}

export function failure(code: FailureCode, hint?: string): Failure {
  return { code, retryable: FAILURES[code][0], hint: hint ?? FAILURES[code][1] };
}

export function failureToDict({ code, retryable, hint }: Failure): Dict {
  return dict({ code, retryable, hint });
}

/** An expected error: its message is for the user and is shown without a stack trace. */
export class BrineError extends Error {
  constructor(
    readonly code: FailureCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

const SYSTEM_ERRORS = new Map<string, FailureCode>([
  ['ENOSPC', 'disk.full'],
  ['EDQUOT', 'disk.full'],
  ['EACCES', 'permission.denied'],
  ['EPERM', 'permission.denied'],
  ['EROFS', 'permission.denied'],
  ['ENOENT', 'file.not_found'],
  ['ENOTDIR', 'file.conflict'],
  ['EISDIR', 'file.conflict'],
  ['EEXIST', 'file.conflict'],
  ['ENOTEMPTY', 'file.conflict'],
]);

/** The `code` of an error from Node, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function failureCodeOf(error: unknown): FailureCode {
  if (error instanceof BrineError) return error.code;
  if (error instanceof SourceError) return `render.${error.language}`;
  if (error instanceof PyError) return 'function.failed';
  const isSystemError = error instanceof Error && 'syscall' in error;
  return SYSTEM_ERRORS.get(errorCode(error) ?? '') ?? (isSystemError ? 'function.failed' : 'internal');
}
