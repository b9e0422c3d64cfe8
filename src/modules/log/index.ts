// Writes to the log, mostly from templates.
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Missing } from '../../lang/python/arguments.ts';
import { str } from '../../lang/repr.ts';

const LEVELS = {
  debug: 'debug',
  info: 'info',
  warning: 'warning',
  error: 'error',
  critical: 'critical',
  exception: 'error',
} as const;

export const functions: FunctionDeclaration[] = Object.entries(LEVELS).map(([name, level]) =>
  defineFunction({
    name: `log.${name}`,
    doc: `Logs a message at the ${level} level.`,
    example: `log.${name} 'deploy started'`,
    readOnly: true,
    params: { message: p.value },
    run({ log }, { message }) {
      log.log(level, message instanceof Missing ? message.repr() : str(message));
      return true;
    },
  }),
);
