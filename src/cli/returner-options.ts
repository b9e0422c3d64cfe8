// `--return`, for `brine` and `brine-call`.
import type { Command } from 'commander';
import { parseValue } from '../lang/command-line.ts';
import { Dict } from '../lang/values.ts';
import type { ReturnerChoice } from '../link/job.ts';
import { requireReturner } from '../returners/index.ts';
import { BrineError } from '../system/failure.ts';

export interface ReturnerFlags {
  return?: string;
  return_config?: string;
  return_kwargs?: string;
}

export function addReturnerOptions(command: Command): Command {
  return command
    .option('--return <returners>', 'have each minion also send its result to these')
    .option('--return_config <prefix>', "take the returners' settings from under this name")
    .option('--return_kwargs <yaml>', 'settings of the returners for this job');
}

export function returnersOf(flags: ReturnerFlags, isOwn = (_name: string) => false): ReturnerChoice | undefined {
  const names = flags.return?.split(',').filter(Boolean) ?? [];
  for (const name of names) if (!isOwn(name)) requireReturner(name);
  const kwargs = flags.return_kwargs === undefined ? undefined : parseValue(flags.return_kwargs);
  if (kwargs !== undefined && !(kwargs instanceof Dict))
    throw new BrineError('argument.invalid', '--return_kwargs must be a dict');
  return names.length > 0 || kwargs || flags.return_config ? { names, kwargs, config: flags.return_config } : undefined;
}
