// The `user` setting.
import { existsSync, lchownSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { findUser, groupIdsOf, type User } from '../system/accounts.ts';
import { BrineError } from '../system/failure.ts';
import { logFileOf } from './logging.ts';

/** Root hands Brine's own folders to that user and then becomes it, for good. */
export function becomeConfiguredUser(config: Config): void {
  const user = prepareForUser(config);
  if (!user) return;
  process.setgroups?.(groupIdsOf(user));
  process.setgid?.(user.gid);
  process.setuid?.(user.uid);
  Object.assign(process.env, { HOME: user.home, USER: user.name, LOGNAME: user.name });
}

/** For work whose files must be that user's, in a command that needs root again afterwards. */
export async function asConfiguredUser<T>(config: Config, work: () => Promise<T>): Promise<T> {
  const user = prepareForUser(config);
  if (!user) return work();
  process.seteuid?.(user.uid);
  try {
    return await work();
  } finally {
    process.seteuid?.(0);
  }
}

/** Returns the user, if this process is root and has to become it. */
function prepareForUser({ opts, folders }: Config): User | undefined {
  const name = setting(opts, 'user');
  const user = name === null ? undefined : findUser(name);
  if (name !== null && !user)
    throw new BrineError('config.invalid', `the setting 'user' names '${name}', who does not exist`);
  const isRoot = process.getuid?.() === 0;
  if (user && !isRoot && user.uid !== process.getuid?.()) {
    throw new BrineError(
      'permission.denied',
      `the setting 'user' names '${name}', and only root can become another user`,
    );
  }
  const logFile = logFileOf(opts);
  // Master and minion share these parents, and may run as different users.
  for (const path of [folders.data, folders.run]) mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  if (!user || !isRoot || user.uid === 0) return undefined;

  for (const folder of [folders.data, folders.run]) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    handOver(folder, user);
  }
  if (!existsSync(logFile)) {
    mkdirSync(dirname(logFile), { recursive: true, mode: 0o755 });
    writeFileSync(logFile, '', { flag: 'wx', mode: 0o640 });
    handOver(logFile, user);
  }
  return user;
}

/** Enters only folders that the user does not own yet, and gives each away last, so the user cannot redirect it. */
function handOver(path: string, user: User): void {
  const stats = lstatSync(path);
  if (stats.uid === user.uid) return;
  if (stats.isDirectory()) for (const name of readdirSync(path)) handOver(join(path, name), user);
  lchownSync(path, user.uid, user.gid);
}
