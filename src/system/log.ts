// Logging, with Salt's level names.
import { hideLogins } from './logins.ts';
import { escapeControls } from './terminal.ts';

const RANKS = {
  all: 0,
  garbage: 1,
  trace: 5,
  debug: 10,
  profile: 15,
  info: 20,
  warning: 30,
  error: 40,
  critical: 50,
  quiet: 1000,
};

export type LogLevel = keyof typeof RANKS;
export const LOG_LEVELS = Object.keys(RANKS) as LogLevel[];

export interface LogSink {
  readonly level: LogLevel;
  write(line: string): void;
}

export class Logger {
  constructor(private readonly sinks: readonly LogSink[] = []) {}

  log(level: LogLevel, message: string): void {
    for (const sink of this.sinks) {
      if (RANKS[level] < RANKS[sink.level]) continue;
      const text = escapeControls(hideLogins(message));
      // Continuation lines are indented so that no message can pass for two.
      sink.write(`[${level.toUpperCase().padEnd(8)}] ${text.replaceAll('\n', '\n    ')}\n`);
    }
  }

  debug(message: string): void {
    this.log('debug', message);
  }

  info(message: string): void {
    this.log('info', message);
  }

  warning(message: string): void {
    this.log('warning', message);
  }

  error(message: string): void {
    this.log('error', message);
  }
}
