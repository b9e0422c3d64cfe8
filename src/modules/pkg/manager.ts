// What states and functions need of a package manager.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../../contract/context.ts';
import { commaList, optionalSwitch, textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import type { MaybePromise, Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { diagnose, runTool, type Symptoms, type ToolOptions, type ToolResult } from '../../system/tools.ts';
import { runOptions } from '../cmd/options.ts';

const off = p.bool.default(false);
const list = commaList.default([]);

/** Each manager reads those that it has a use for, so that one state can serve several families. */
export const managerParams = {
  fromrepo: textOrNothing,
  repo: textOrNothing,
  skip_verify: off,
  install_recommends: optionalSwitch,
  only_upgrade: off,
  force_yes: off,
  force_conf_new: off,
  allow_downgrades: off,
  downloadonly: off,
  cache_valid_time: p.number.default(0),
  enablerepo: list,
  disablerepo: list,
  disableexcludes: textOrNothing,
  exclude: list,
  setopt: list,
  allowerasing: off,
  nobest: off,
  security: off,
  env: runOptions.env,
};
export type ManagerOptions = Partial<Args<typeof managerParams>>;

export interface Offer {
  readonly versions: readonly string[];
  /** The version that the manager would choose. */
  readonly candidate: string | undefined;
}

export interface Target {
  readonly name: string;
  readonly version?: string | undefined;
  /** The version is only today's newest, and is not to be recorded as a constraint. */
  readonly isNewest?: boolean;
  /** A package file. */
  readonly path?: string;
  readonly action: 'install' | 'upgrade' | 'downgrade' | 'reinstall';
}

export interface Refreshed {
  /** What `pkg.refresh_db` returns. */
  readonly answer: Value;
  /** Trouble with a repository that the manager itself lets pass. */
  readonly problem: BrineError | undefined;
}

/** Names have passed `checkName`. Whatever fails throws `BrineError`. */
export interface PackageManager {
  readonly kind: 'apt' | 'dnf' | 'apk';
  readonly fileSuffix: string;
  refresh(): Promise<Refreshed>;
  /** Without names, every package. */
  offers(names: readonly string[]): Promise<Map<string, Offer>>;
  /** Whether an installed package has this name among those that it provides. */
  isProvided(name: string): Promise<boolean>;
  inspect(path: string): Promise<{ name: string; version: string }>;
  install(targets: readonly Target[]): Promise<void>;
  remove(names: readonly string[], purges: boolean): Promise<void>;
  /** The new version of each package that `upgrade` would change. */
  upgrades(isFull: boolean): Promise<Map<string, string>>;
  upgrade(isFull: boolean): Promise<void>;
  holds(): MaybePromise<string[]>;
  setHeld(names: readonly string[], isHeld: boolean): Promise<void>;
  /** Empty if no package has the file. */
  owner(path: string): Promise<string>;
  files(name: string): Promise<string[]>;
}

const DEFAULT_LOCK_SECONDS = 30;
const LOCK_POLL_MS = 500;

async function lockSeconds(context: Context): Promise<number> {
  const seconds = p.number.read(
    await callFunction(context, 'config.option', ['pkg.lock_timeout', DEFAULT_LOCK_SECONDS]),
  );
  if (seconds === undefined) throw new BrineError('config.invalid', 'pkg.lock_timeout must be a number of seconds');
  return seconds;
}

/** Unattended upgrades hold the lock on most freshly booted hosts, so it is waited for. */
export async function runWhenUnlocked(
  context: Context,
  argv: readonly string[],
  symptoms: Symptoms,
  options?: ToolOptions,
): Promise<ToolResult> {
  const startedAt = performance.now();
  for (;;) {
    const result = await runTool(context, argv, options);
    if (result.status === 0 || diagnose(result, symptoms) !== 'pkg.locked') return result;
    if (performance.now() - startedAt >= (await lockSeconds(context)) * 1000) return result;
    await sleep(LOCK_POLL_MS);
  }
}

export function linesOf(output: string): string[] {
  return output.split('\n').filter(Boolean);
}
