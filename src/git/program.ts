// Runs git on one bare repository, with no terminal to prompt on.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expandHome } from '../system/accounts.ts';
import { BrineError } from '../system/failure.ts';
import { which } from '../system/which.ts';

export interface GitOptions {
  readonly config?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  /** Git is ended when it has reported no progress for this long. */
  readonly silenceMs?: number;
}

/** A hook that calls Brine has the first kind set for its own repository, and the traces print logins. */
const INHERITED_BY_MISTAKE =
  /^(GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|PREFIX|QUARANTINE_PATH|(ALTERNATE_)?OBJECT_DIRECTOR\w+|TRACE\w*|CURL_VERBOSE|ASKPASS)|SSH_ASKPASS|BRINE_DATABASE)$/;
const PROGRESS = /\d+% \(\d+\/\d+\)|objects: \d+|^remote: Total |^From | -> /;
const KEPT_STDERR = 8192;

const running = new Set<number>();
process.once('exit', () => running.forEach(endGroup));

function endGroup(pid: number): void {
  try {
    process.kill(-pid, 'SIGTERM');
  } catch {
    // It has just ended.
  }
}

export function requireProgram(name: string): string {
  const path = which(name);
  if (path) return path;
  throw new BrineError('cmd.not_started', `the program '${name}' is not installed, and gitfs and git_pillar need it`);
}

/** What follows git's last error is general advice. What comes just before it is often ssh's, and has the cause. */
function reasonIn(stderr: string): string {
  const lines = stderr
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line && !PROGRESS.test(line));
  const end = lines.findLastIndex((line) => /^(fatal|error):/.test(line)) + 1 || lines.length;
  return lines.slice(0, end).slice(-4).join(' ').slice(-1000);
}

/** Hands the output to `consume` as it comes. An error quotes git. */
export async function streamGit<T>(
  repository: string,
  args: readonly string[],
  consume: (output: Readable) => Promise<T>,
  { config = [], env, input, silenceMs }: GitOptions = {},
): Promise<T> {
  const inherited = Object.entries(process.env).filter(([name]) => !INHERITED_BY_MISTAKE.test(name));
  const argv = [...config.flatMap((each) => ['-c', each]), '--no-replace-objects', `--git-dir=${repository}`, ...args];
  // Systemd sets no HOME for a service, and git would then read none of the user's configuration or stored logins.
  const HOME = expandHome('~');
  const child = spawn(requireProgram('git'), argv, {
    cwd: '/',
    detached: true,
    env: { ...Object.fromEntries(inherited), HOME, LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', ...env },
  });
  await once(child, 'spawn');
  const pid = child.pid!;
  running.add(pid);
  let stderr = '';
  let timer: NodeJS.Timeout | undefined;
  const ended = new Promise<void>((resolve, reject) => {
    const fail = (reason: string) => reject(new BrineError('source.unreachable', reason));
    if (silenceMs) timer = setTimeout(() => fail(`git made no progress for ${silenceMs / 1000} s`), silenceMs);
    child.once('error', reject).once('close', (status, signal) => {
      running.delete(pid);
      if (status === 0) resolve();
      else fail(reasonIn(stderr) || `git ${args[0]} ended with ${signal ?? `status ${status}`}`);
    });
  });
  child.stderr.on('data', (chunk: Buffer) => {
    stderr = (stderr + chunk.toString()).slice(-KEPT_STDERR);
    timer?.refresh();
  });
  // If git ends before it has read everything, its status tells the story.
  child.stdin.on('error', () => {}).end(input);
  try {
    return (await Promise.all([consume(child.stdout), ended]))[0];
  } finally {
    clearTimeout(timer);
    if (running.delete(pid)) endGroup(pid);
  }
}

export function runGit(repository: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return streamGit(repository, args, text, options);
}
