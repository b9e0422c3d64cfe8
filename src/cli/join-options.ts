// `brine-minion --join`: joins a master with a token before the daemon starts.
import { mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Option } from 'commander';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { dict } from '../lang/values.ts';
import { parseJoinToken } from '../link/join-token.ts';
import { nameBeside, writeAtomically } from '../system/atomic.ts';
import { BrineError } from '../system/failure.ts';
import type { Prelude } from './daemon.ts';
import { say } from './streams.ts';
import { asConfiguredUser } from './user.ts';

interface JoinFlags {
  join?: string;
  joinOnly?: string;
  master?: string;
}

export const joining: Prelude<JoinFlags> = {
  addOptions(command) {
    command
      .option('--join <token>', "first join the master with a token from brine-key; '-' reads it from standard input")
      .addOption(new Option('--join-only <token>', 'join, and leave the start to a service manager').conflicts('join'))
      .option('--master <address>', 'join this master, and keep its address in minion.d/brine-join.conf');
  },
  async run({ join: thenStart, joinOnly, master }, load) {
    const given = thenStart ?? joinOnly;
    if (given === undefined) {
      if (master !== undefined) throw new BrineError('argument.invalid', '--master needs --join or --join-only');
      return true;
    }
    const token = parseJoinToken(given === '-' ? readFileSync(0, 'utf8') : given);
    const config = load(dict({ master }));
    const { joinWithToken } = await import('../minion/join.ts');
    const id = await keepingAddress(config, master, () => asConfiguredUser(config, () => joinWithToken(config, token)));
    if (master !== undefined && String(setting(load().opts, 'master')) !== master) {
      const cause = "a 'brine:' block sets another master, or minion.d is not included";
      throw new BrineError('config.invalid', `${id} has joined, but will not dial ${master}: ${cause}`);
    }
    say(`Joined as ${id}.`);
    return thenStart !== undefined;
  },
};

/** The file is drafted first, so that a folder which cannot be written does not cost the token. */
async function keepingAddress<T>({ folders }: Config, master: string | undefined, work: () => Promise<T>): Promise<T> {
  if (master === undefined) return work();
  const file = join(folders.config, 'minion.d/brine-join.conf');
  const draft = nameBeside(file);
  mkdirSync(dirname(file), { recursive: true });
  // Salt ignores the block, so a Salt minion on this host keeps its own master.
  writeAtomically(draft, `brine:\n  master: ${JSON.stringify(master)}\n`, { mode: 0o644 });
  try {
    const result = await work();
    renameSync(draft, file);
    return result;
  } finally {
    rmSync(draft, { force: true });
  }
}
