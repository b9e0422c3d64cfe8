// Gives an operator's Python scripts the `salt` package.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Option } from 'commander';
import { pythonSources } from '../../extensions/python/sources.ts';
import { BrineError, errorCode, messageOf } from '../../system/failure.ts';
import { type CommonFlags, EXIT, newCommand, runCommand } from '../command.ts';

interface Flags extends CommonFlags {
  install?: string;
  python: string;
  serve?: boolean;
}

const command = newCommand('brine-python', 'Run a Python script that imports salt.client.')
  .argument('[script]')
  .argument('[arguments...]')
  .option('--install <folder>', 'write the salt package there, for PYTHONPATH or as site-packages')
  .option('--python <program>', 'the interpreter', 'python3')
  .addOption(new Option('--serve').hideHelp());

function install(folder: string): void {
  if (existsSync(join(folder, 'salt')) && !existsSync(join(folder, '_brine')))
    throw new BrineError('file.conflict', `${join(folder, 'salt')} exists, and is not Brine's`);
  const sources = pythonSources([process.execPath, fileURLToPath(import.meta.url), '--serve']);
  for (const [path, text] of Object.entries(sources)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

async function runScript({ python, configDir }: Flags, words: string[]): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), 'brine-python-'));
  try {
    install(folder);
    const PYTHONPATH = [folder, process.env.PYTHONPATH].filter(Boolean).join(delimiter);
    const env = { ...process.env, PYTHONPATH, ...(configDir && { BRINE_CONFIG_DIR: configDir }) };
    const child = spawn(python, words, { env, stdio: 'inherit' });
    // The terminal sends Ctrl-C to the script as well.
    process.on('SIGINT', () => {});
    for (const signal of ['SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
    const [status, signal] = (await once(child, 'exit').catch((error) => {
      const reason = errorCode(error) === 'ENOENT' ? 'is not installed' : `cannot be started: ${messageOf(error)}`;
      throw new BrineError('extension.no_python', `${python} ${reason}`);
    })) as [number | null, NodeJS.Signals];
    return status ?? 128 + constants.signals[signal];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

// Whatever follows the script is the script's own, options included.
const takesValue = (word = '') =>
  command.options.some(({ required, short, long }) => required && [short, long].includes(word));
const script = process.argv.findIndex((word, at, all) => at > 1 && !word.startsWith('-') && !takesValue(all[at - 1]));
const words = script < 0 ? [] : process.argv.splice(script);

await runCommand<Flags>(command, async (flags) => {
  if (flags.serve)
    await (await import('../python-bridge.ts')).serveBridge(new URL('master-helper.js', import.meta.url));
  else if (flags.install) install(flags.install);
  else return words.length > 0 ? runScript(flags, words) : command.help({ error: true });
  return EXIT.ok;
});
