// What the two daemons share: their options, going to the background, and stopping on a signal.
import { spawn } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import type { Role } from '../config/foreign.ts';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { Dict, dict } from '../lang/values.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { JOB_MARKER } from '../system/processes.ts';
import { type CommonFlags, configFor, EXIT, newCommand, runCommand } from './command.ts';
import { createLogger } from './logging.ts';
import { becomeConfiguredUser } from './user.ts';

interface Flags extends CommonFlags {
  daemon?: boolean;
  user?: string;
  pidFile?: string;
}

type Start = (config: Config, log: Logger) => Promise<(reason: string) => void | Promise<void>>;

/** Options of one daemon's own, and what they have it do first. */
export interface Prelude<OwnFlags> {
  addOptions(command: Command): void;
  /** Returns whether the daemon is to start. */
  run(flags: OwnFlags, load: (overrides?: Dict) => Config): Promise<boolean>;
}

/** A daemon that reads another's configuration, but has a name, a log and a pid file of its own. */
export interface Companion {
  readonly role: Role;
  readonly name: string;
}

/** Long enough for a farewell to leave each connection. */
const FAREWELL_MS = 50;
const AS_INIT_WARNING =
  "Node is process 1 and cannot reap orphans. Start this by its installed command, or with 'docker run --init'.";

export function runDaemon<OwnFlags>(
  daemon: Role | Companion,
  description: string,
  start: Start,
  prelude?: Prelude<OwnFlags>,
): Promise<never> {
  const { role, name } = typeof daemon === 'string' ? { role: daemon, name: daemon } : daemon;
  const command = newCommand(`brine-${name}`, description)
    .option('-d, --daemon', 'go to the background once started')
    .option('-u, --user <user>', 'run as this user')
    .option('--pid-file <file>', 'write the process id here');
  prelude?.addOptions(command);

  return runCommand<Flags & OwnFlags>(command, async (flags) => {
    const own = dict({ user: flags.user, pidfile: flags.pidFile, __cli: `salt-${name}` });
    const load = (overrides = new Dict()) => configFor(role, flags, own, overrides);
    const isBackgroundCopy = flags.daemon && process.send;
    if (prelude && !isBackgroundCopy && !(await prelude.run(flags, load))) return EXIT.ok;
    const config = load();
    if (name !== role) {
      config.opts.set('pidfile', flags.pidFile ?? config.opts.get(`${name}_pidfile`) ?? null);
      config.opts.set('log_file', flags.logFile ?? config.opts.get(`${name}_log_file`) ?? `var/log/brine/${name}`);
    }
    if (flags.daemon && !process.send) return startInBackground();
    // A daemon that one of a job's states has started is no part of that job.
    delete process.env[JOB_MARKER];
    const signal = new Promise<string>((resolve) => ['SIGTERM', 'SIGINT'].forEach((each) => process.on(each, resolve)));
    process.on('SIGHUP', () => {});

    const given = setting(config.opts, 'pidfile');
    const pidFile = given && resolve(given);
    becomeConfiguredUser(config);
    const log = createLogger(config.opts, { toFile: true });
    if (process.pid === 1) log.warning(AS_INIT_WARNING);
    process.on('uncaughtException', (error) => {
      log.log('critical', `The ${name} crashed: ${error.stack}`);
      process.exit(EXIT.failure);
    });
    const starting = start(config, log).catch((error) => {
      process.send?.(messageOf(error));
      throw error;
    });
    // A master may be waiting for its database.
    const stop = await Promise.race([starting, signal]);
    if (typeof stop === 'string') return EXIT.ok;
    if (pidFile) {
      mkdirSync(dirname(pidFile), { recursive: true });
      writeFileSync(pidFile, `${process.pid}\n`);
    }
    process.send?.('');

    log.info(`Stopping on ${await signal}`);
    await stop(`the ${name} was stopped (${await signal})`);
    if (pidFile) rmSync(pidFile, { force: true });
    await new Promise((resolve) => setTimeout(resolve, FAREWELL_MS));
    return EXIT.ok;
  });
}

/** Runs this command again, detached, and waits to hear whether it started. */
function startInBackground(): Promise<number> {
  const child = spawn(process.execPath, process.argv.slice(1), {
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  return new Promise((resolve, reject) => {
    child.once('message', (problem) =>
      problem ? reject(new BrineError('config.invalid', String(problem))) : resolve(EXIT.ok),
    );
    child.once('error', reject).once('exit', () => resolve(EXIT.failure));
  });
}
