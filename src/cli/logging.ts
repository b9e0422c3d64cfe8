// Where a process logs: standard error, and a file for the daemons.
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import type { Dict } from '../lang/values.ts';
import { messageOf } from '../system/failure.ts';
import { Logger, type LogSink } from '../system/log.ts';
import { writeFully } from './streams.ts';

export function logFileOf(opts: Dict): string {
  const [root, given] = [setting(opts, 'root_dir'), setting(opts, 'log_file')];
  const path = given ?? join('var/log/brine', str(opts.get('__role') ?? ''));
  return path.startsWith(`${root}/`) ? path : join(root, path);
}

export function createLogger(opts: Dict, { toFile }: { toFile: boolean }): Logger {
  const level = setting(opts, 'log_level');
  const terminal: LogSink = { level, write: (line) => attempt(() => writeFully(2, line)) };
  if (!toFile) return new Logger([terminal]);
  if (setting(opts, 'log_file')?.includes('://')) {
    const log = new Logger([terminal]);
    log.warning('log_file names a syslog address, which is not supported: logging to standard error only');
    return log;
  }
  const path = logFileOf(opts);
  let hasComplained = false;
  const append = (line: string) => {
    // Opening it for each line lets logrotate move the file with no signal.
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, `${new Date().toISOString()} ${line}`, { mode: 0o640 });
  };
  const write = (line: string) =>
    attempt(
      () => append(line),
      (error) => {
        if (!hasComplained) terminal.write(`Cannot write the log: ${messageOf(error)}\n`);
        hasComplained = true;
      },
    );
  return new Logger([terminal, { level: setting(opts, 'log_level_logfile') ?? level, write }]);
}

/** A full disk or a closed terminal must not stop a daemon. */
function attempt(write: () => void, onError?: (error: unknown) => void): void {
  try {
    write();
  } catch (error) {
    onError?.(error);
  }
}
