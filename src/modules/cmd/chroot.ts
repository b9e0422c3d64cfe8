// Runs a command inside another root.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { shellQuote } from '../../system/programs.ts';
import type { RunOptions } from './options.ts';
import { type CommandResult, runCommand } from './run.ts';

/** The mounts and any processes left behind belong to namespaces of their own, so they end with the command. */
export function runInChroot(
  context: Context,
  { root, binds }: { readonly root: string; readonly binds: readonly string[] },
  command: string | readonly string[],
  options: RunOptions,
): Promise<CommandResult> {
  const mounts = [
    ['mount', '-t', 'proc', 'proc', join(root, 'proc')],
    ...['/dev', '/sys', ...binds].map((path) => ['mount', '--rbind', path, join(root, path)]),
  ];
  const userspec = options.runas ? [`--userspec=${options.runas}:${options.group ?? ''}`] : [];
  const shell = existsSync(join(root, 'bin/bash')) ? '/bin/bash' : '/bin/sh';
  const enter = ['chroot', ...userspec, root, shell, '-c', typeof command === 'string' ? command : command.join(' ')];
  const script = [...mounts, enter].map((words) => words.map(shellQuote).join(' ')).join(' && ');
  const argv = ['unshare', '--mount', '--pid', '--fork', '/bin/sh', '-c', script];
  return runCommand(context, argv, { ...options, runas: undefined, group: undefined });
}
