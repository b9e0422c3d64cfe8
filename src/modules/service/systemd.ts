// Services as systemd units.
import { existsSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import { BrineError } from '../../system/failure.ts';
import { which } from '../../system/programs.ts';
import { resolveLinkText, wordsByLine } from '../../system/read.ts';
import { diagnose, outputOf, runTool, type Symptoms, toolError, type ToolResult } from '../../system/tools.ts';
import { type Action, failureOf, QUERY_TIMEOUT_MS, type ServiceManager, type Status } from './manager.ts';
import { scriptNames } from './scripts.ts';

const UNIT_SUFFIX = /\.(service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$/;
/** From systemd.unit(5). `systemctl` would read anything else as a glob or a path. */
const UNIT_NAME = /^[\w:.\\-]+(@[\w:.@\\-]*)?$/;
const UNIT_FOLDERS = ['/etc', '/run', '/usr/local/lib', '/usr/lib', '/lib'].map((top) => `${top}/systemd/system`);
const JOURNAL_LINES = 20;

const SYMPTOMS: Symptoms = [
  ['service.masked', /^Failed to .* is masked/m],
  ['service.not_found', /^Failed to .*Unit (file )?\S+ (not found|not loaded|does not exist)/m],
  ['permission.denied', /Access denied|Interactive authentication required/],
];

/** The test that sd_booted(3) makes. */
export function isBootedWithSystemd(): boolean {
  return existsSync('/run/systemd/system');
}

/** As in a chroot or while an image is built: units can be enabled, and nothing can be started. */
export function isSystemdOffline(): boolean {
  return !isBootedWithSystemd() && which('systemctl') !== undefined;
}

export function parseProperties(output: string): Map<string, string> {
  return new Map(Array.from(output.matchAll(/^(\w+)=(.*)$/gm), ([, key = '', value = '']) => [key, value]));
}

function unitOf(name: string): string {
  if (!UNIT_NAME.test(name)) throw new BrineError('service.not_found', `'${name}' cannot be the name of a unit`);
  return UNIT_SUFFIX.test(name) ? name : `${name}.service`;
}

function hasDefinition(name: string): boolean {
  const files = [unitOf(name), unitOf(name).replace(/@.*\./, '@.')];
  const isOnDisk = UNIT_FOLDERS.some((folder) => files.some((file) => existsSync(`${folder}/${file}`)));
  return isOnDisk || scriptNames().includes(name);
}

const shortName = (unit: string) => unit.replace(/\.service$/, '');

export class Systemd implements ServiceManager {
  readonly kind = 'systemd';

  constructor(private readonly context: Context) {}

  #ask(...args: string[]): Promise<ToolResult> {
    return runTool(this.context, ['systemctl', '--no-pager', ...args], { timeoutMs: QUERY_TIMEOUT_MS });
  }

  async #require(...args: string[]): Promise<string> {
    return outputOf(await this.#ask('--no-ask-password', ...args), 'service.failed', SYMPTOMS);
  }

  /** Each installed unit, and whether it is `enabled`, `disabled`, `static` and so on. */
  async unitFiles(): Promise<Map<string, string>> {
    const lines = wordsByLine(await this.#require('list-unit-files', '--full', '--no-legend'));
    return new Map(lines.map(([unit = '', state = '']) => [shortName(unit), state]));
  }

  async names(): Promise<string[]> {
    return [...new Set([...(await this.unitFiles()).keys(), ...scriptNames()])].sort();
  }

  async runningNames(): Promise<string[]> {
    const listed = await this.#require('list-units', '--full', '--plain', '--no-legend', '--state=running');
    return wordsByLine(listed)
      .map(([unit = '']) => shortName(unit))
      .sort();
  }

  async properties(name: string, ...wanted: string[]): Promise<Map<string, string>> {
    return parseProperties(
      await this.#require('show', ...wanted.map((each) => `--property=${each}`), '--', unitOf(name)),
    );
  }

  async status(name: string): Promise<Status> {
    if (!UNIT_NAME.test(name)) return { exists: false, isRunning: false, isStale: false };
    // A template has no state of its own.
    if (isSystemdOffline() || /@\.\w+$/.test(unitOf(name)))
      return { exists: hasDefinition(name), isRunning: false, isStale: false };
    const found = await this.properties(name, 'LoadState', 'ActiveState', 'NeedDaemonReload');
    const isLoaded = found.get('LoadState') !== 'not-found';
    const isRunning = ['active', 'reloading', 'refreshing'].includes(found.get('ActiveState') ?? '');
    const isNew = !isLoaded && hasDefinition(name);
    // A unit whose file was deleted runs on until it is stopped.
    return {
      exists: isLoaded || isNew || isRunning,
      isRunning,
      isStarting: found.get('ActiveState') === 'activating',
      isStale: isNew || found.get('NeedDaemonReload') === 'yes',
    };
  }

  async reloadUnits(): Promise<void> {
    await this.#require('daemon-reload');
  }

  async #reloadIfStale(name: string): Promise<void> {
    if ((await this.status(name)).isStale) await this.reloadUnits();
  }

  async isEnabled(name: string): Promise<boolean> {
    return UNIT_NAME.test(name) && (await this.#ask('is-enabled', '--', unitOf(name))).status === 0;
  }

  async setEnabled(name: string, isEnabled: boolean): Promise<void> {
    await this.#reloadIfStale(name);
    await this.#require(isEnabled ? 'enable' : 'disable', '--', unitOf(name));
  }

  isMasked(name: string, atRuntime: boolean): boolean {
    return resolveLinkText(`${atRuntime ? '/run' : '/etc'}/systemd/system/${unitOf(name)}`) === '/dev/null';
  }

  /** Whether that changed anything. */
  async setMasked(name: string, isMasked: boolean, atRuntime: boolean): Promise<boolean> {
    if (this.isMasked(name, atRuntime) === isMasked) return false;
    await this.#require(isMasked ? 'mask' : 'unmask', ...(atRuntime ? ['--runtime'] : []), '--', unitOf(name));
    return true;
  }

  async control(name: string, action: Action, { noBlock = false } = {}): Promise<void> {
    await this.#reloadIfStale(name);
    const startedAt = Date.now();
    const options = ['--no-ask-password', ...(noBlock ? ['--no-block'] : [])];
    // The unit's own timeouts bound this.
    const result = await runTool(this.context, ['systemctl', ...options, action, '--', unitOf(name)]);
    if (result.status === 0) return;
    const { code, message } = toolError(diagnose(result, SYMPTOMS) ?? failureOf(action), result);
    throw new BrineError(code, message + (await this.logSince(name, startedAt)));
  }

  async logSince(name: string, startedAt: number): Promise<string> {
    if (!which('journalctl')) return '';
    const journal = (...args: string[]) =>
      runTool(this.context, ['journalctl', ...args], { timeoutMs: QUERY_TIMEOUT_MS });
    await journal('--sync');
    const since = `--since=@${Math.floor(startedAt / 1000)}`;
    const { stdout } = await journal('--quiet', '--no-pager', `--unit=${unitOf(name)}`, since);
    const lines = stdout.trim().split('\n').slice(-JOURNAL_LINES).join('\n');
    return lines && `\nThe end of the journal of ${unitOf(name)}:\n${lines}`;
  }
}
