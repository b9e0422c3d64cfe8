// Answers a shell's `COMMAND --complete WORD...`: what the last word could become.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command, Option } from 'commander';
import { loadConfig } from '../config/load.ts';

const PATIENCE_MS = 1000;

type Source = (start: string, configDir: string | undefined) => Promise<readonly string[]>;

/** Only from a master that is running: completion must neither wait nor open the store. */
function minionIds(isWanted: (state: string) => boolean): Source {
  const ask = async (configDir: string | undefined) => {
    const { connectToMaster } = await import('../client/connection.ts');
    const control = await connectToMaster(loadConfig('master', configDir), { patienceMs: 0 });
    return (await control?.('keys.list', null))?.keys.flatMap(({ id, state }) => (isWanted(state) ? id : [])) ?? [];
  };
  return (_, configDir) => Promise.race([ask(configDir), sleep(PATIENCE_MS, [])]);
}

/** Modules first, so that only one has to be loaded. */
const functions: Source = async (start) => {
  const [{ createRegistry }, { Dict }] = await Promise.all([
    import('../runtime/registry.ts'),
    import('../lang/values.ts'),
  ]);
  const registry = createRegistry(new Dict());
  const namesIn = async (module: string) => [...((await registry.module(module))?.functions.keys() ?? [])];
  if (start.includes('.')) return namesIn(start.split('.', 1)[0]!);
  return registry.moduleNames().map((module) => `${module}.`);
};

const runners: Source = async () => (await import('../master/runners/index.ts')).runnerNames();
const accepted = minionIds((state) => state === 'accepted');
const pending = minionIds((state) => state === 'pending');
const anyKey = minionIds(() => true);

/** By command, for each of its arguments. */
const ARGUMENTS: Readonly<Record<string, readonly Source[]>> = {
  brine: [accepted, functions],
  'brine-call': [functions],
  'brine-cp': [accepted],
  'brine-run': [runners],
};

const VALUES: Readonly<Record<string, Source>> = {
  out: async () => (await import('../output/outputters.ts')).OUTPUTTER_NAMES,
  accept: pending,
  reject: pending,
  delete: anyKey,
  finger: anyKey,
  print: anyKey,
};

async function candidatesFor(command: Command, earlier: readonly string[], start: string): Promise<readonly string[]> {
  const optionNamed = (flag: string) => command.options.find(({ short, long }) => flag === short || flag === long);
  let [position, configDir] = [0, undefined as string | undefined];
  let awaited: Option | undefined;
  for (const word of earlier) {
    if (awaited?.name() === 'config-dir' || word.startsWith('--config-dir='))
      configDir = word.replace(/^--config-dir=/, '');
    if (!awaited && !word.startsWith('-')) position++;
    awaited = !awaited && optionNamed(word)?.required ? optionNamed(word) : undefined;
  }
  const valuesOf = async (option?: Option) =>
    option?.argChoices ?? (await VALUES[option?.name() ?? '']?.('', configDir)) ?? [];
  if (awaited) return valuesOf(awaited);
  const [, flag] = /^(--[\w-]+)=/.exec(start) ?? [];
  if (flag) return (await valuesOf(optionNamed(flag))).map((value) => `${flag}=${value}`);
  if (start.startsWith('-')) return command.options.flatMap(({ long, hidden }) => (long && !hidden ? long : []));
  const source = ARGUMENTS[command.name()]?.[position];
  return source?.(start, configDir) ?? command.registeredArguments[position]?.argChoices ?? [];
}

export async function complete(command: Command, words: readonly string[]): Promise<string[]> {
  const start = words.at(-1) ?? '';
  const candidates = await candidatesFor(command, words.slice(0, -1), start);
  return [...new Set(candidates)].filter((each) => each.startsWith(start)).sort();
}
