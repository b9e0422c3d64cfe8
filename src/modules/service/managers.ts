// Asks systemd, or the scripts in /etc/init.d, about services.
import { existsSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import type { MaybePromise } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { type ProgramResult, queryProgram, runProgram } from '../../system/programs.ts';
import { listSystemFolder, wordsByLine } from '../../system/read.ts';

export interface ServiceManager {
  names(): MaybePromise<string[]>;
  isAvailable(name: string): MaybePromise<boolean>;
  isEnabled(name: string): MaybePromise<boolean>;
  isRunning(name: string): MaybePromise<boolean>;
}

const SCRIPTS = '/etc/init.d';
const TIMEOUT_MS = 60_000;

type Ask = (...argv: string[]) => Promise<ProgramResult>;

function scriptNames(): string[] {
  return listSystemFolder(SCRIPTS).filter((name) => name !== 'README' && !name.startsWith('.'));
}

function systemd(ask: Ask): ServiceManager {
  const read = async (...args: string[]) => {
    const { status, stdout, stderr } = await ask('systemctl', '--no-pager', ...args);
    if (status !== 0) throw new BrineError('function.failed', `systemctl failed: ${stderr.toString().trim()}`);
    return stdout.toString();
  };
  return {
    async names() {
      const units = wordsByLine(await read('list-unit-files', '--no-legend')).map(([unit = '']) =>
        unit.replace(/\.service$/, ''),
      );
      return [...new Set([...units, ...scriptNames()])].sort();
    },
    isAvailable: async (name) => !(await read('show', '--property=LoadState', '--', name)).includes('not-found'),
    isEnabled: async (name) => (await ask('systemctl', 'is-enabled', '--', name)).status === 0,
    isRunning: async (name) => (await ask('systemctl', 'is-active', '--', name)).status === 0,
  };
}

function initScripts(ask: Ask): ServiceManager {
  const isAvailable = (name: string) => scriptNames().includes(name);
  return {
    names: () => scriptNames().sort(),
    isAvailable,
    isEnabled(name) {
      const level = /\b(\d)\s*$/.exec(queryProgram(['runlevel']) ?? '')?.[1] ?? '2';
      const links = ['S', level].flatMap((each) => listSystemFolder(`/etc/rc${each}.d`));
      const isInOpenRc = listSystemFolder('/etc/runlevels').some((each) =>
        listSystemFolder(`/etc/runlevels/${each}`).includes(name),
      );
      return isInOpenRc || links.some((link) => /^S\d\d(.+)/.exec(link)?.[1] === name);
    },
    isRunning: async (name) => isAvailable(name) && (await ask(`${SCRIPTS}/${name}`, 'status')).status === 0,
  };
}

export function serviceManager({ environment }: Context): ServiceManager {
  const ask: Ask = async (...argv) => {
    const result = await runProgram(argv, { env: { ...environment, LC_ALL: 'C' }, timeoutMs: TIMEOUT_MS });
    if (result.timedOut)
      throw new BrineError('cmd.timeout', `${argv[0]} gave no answer in ${TIMEOUT_MS / 1000} seconds`);
    return result;
  };
  // The test that sd_booted(3) makes.
  return existsSync('/run/systemd/system') ? systemd(ask) : initScripts(ask);
}
