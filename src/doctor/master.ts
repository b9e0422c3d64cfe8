// Checks what a master stands on: its store, its roots, its port and the resolver.
import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { createServer } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connectToMaster } from '../client/connection.ts';
import type { Control } from '../client/control-api.ts';
import { type Config, databaseUrl, writtenSettings } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { usesGit } from '../git/used.ts';
import { formatAddress } from '../system/address.ts';
import { causeOf } from '../link/dial.ts';
import { describeBytes } from '../link/limits.ts';
import { engineFor, OTHER_STORE_ADVICE, sqliteFile } from '../master/services.ts';
import { inspectStore } from '../store/inspect.ts';
import { errorCode } from '../system/failure.ts';
import { Logger } from '../system/log.ts';
import {
  answerOfDaemon,
  checkConfiguration,
  checkSettings,
  DNS_ADVICE,
  SLOW_LOOKUP_MS,
  timedLookup,
} from './common.ts';
import { checkHierarchy } from './syndics.ts';
import { Cause, saw, type Walk, within } from './walk.ts';

const REPLY_MS = 10_000;
const LOW_SPACE_BYTES = 256 << 20;

/** Only the configuration and a daemon that does not answer stop the rest: the other checks do not depend on one another. */
export async function examineMaster(walk: Walk, load: () => Config): Promise<void> {
  const config = await checkConfiguration(walk, load);
  await checkSettings(walk, config);
  const daemon = await walk.check('daemon', "Run this as root or as the master's user.", async () => {
    const value = await connectToMaster(config, { patienceMs: 0 });
    if (value) await answerOfDaemon('brine-master', value('store.label', null));
    return value ? { value, detail: 'running' } : { value, detail: 'not running', advice: 'Start brine-master.' };
  });
  await walk.untilFailure(() => checkStore(walk, config, daemon));
  for (const kind of ['file_roots', 'pillar_roots'] as const) await checkRoots(walk, config, kind);
  if (usesGit(config.opts)) await (await import('./git.ts')).checkGit(walk, config);
  await walk.untilFailure(() => checkPort(walk, config, daemon !== undefined));
  await walk.untilFailure(() => checkHierarchy(walk, config, daemon));
  await checkResolver(walk);
}

function checkStore(walk: Walk, config: Config, daemon: Control | undefined) {
  const isShared = databaseUrl(config) !== undefined;
  const advice = isShared
    ? "Check that PostgreSQL is running, and the host, user, password and name in 'database'."
    : "Check the file's permissions and its disk. If it is damaged, move it away and use store.restore.";
  return walk.check('store', advice, async () => {
    const file = sqliteFile(config);
    const used = daemon && !isShared ? await within(REPLY_MS, daemon('store.label', null)) : file;
    if (used.includes('://')) return saw(`the master uses ${used}`, OTHER_STORE_ADVICE);
    if (!isShared && !existsSync(file)) return saw(`${file} will be made at the first start`);
    // While the daemon runs, it is the only process that opens an SQLite file.
    const detail =
      daemon && !isShared
        ? `${file}, ${(await within(REPLY_MS, daemon('keys.list', null))).keys.length} keys`
        : await within(REPLY_MS, inspectStore(await engineFor(config, new Logger())));
    const { bavail, bsize } = isShared ? { bavail: Infinity, bsize: 1 } : statfsSync(file);
    const free = bavail * bsize;
    return saw(detail, free < LOW_SPACE_BYTES ? `Only ${describeBytes(free)} is free on its disk.` : undefined);
  });
}

async function checkRoots(walk: Walk, config: Config, kind: 'file_roots' | 'pillar_roots'): Promise<void> {
  const isWritten = writtenSettings(config).has(kind);
  const topFile = setting(config.opts, 'state_top').replace('salt://', '');
  for (const [saltenv, given] of setting(config.opts, kind)) {
    const advice = `Create it and let the master's user read it, or correct '${kind}'.`;
    const look = () => {
      const folders = isWritten ? given : given.filter((folder) => existsSync(folder));
      if (folders.length === 0)
        return saw(
          `${saltenv}: no folder${given[0] ? ` ${given[0]}` : ''}`,
          kind === 'file_roots' ? advice : undefined,
        );
      for (const folder of folders) {
        if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
          throw new Error(`${saltenv}: ${folder} is not a folder`);
        accessSync(folder, constants.R_OK | constants.X_OK);
      }
      const hasTop = folders.some((folder) => existsSync(join(folder, topFile)));
      return saw(`${saltenv}: ${folders.join(', ')}${hasTop ? '' : `, with no ${topFile}`}`);
    };
    await walk.untilFailure(() => walk.check(kind, advice, look));
  }
}

function checkPort(walk: Walk, { opts }: Config, isRunning: boolean) {
  const [given, port] = [setting(opts, 'interface').replace(/^\[(.*)\]$/, '$1'), setting(opts, 'ret_port')];
  const where = formatAddress({ host: given, port });
  const isEverywhere = given === '0.0.0.0' || given === '::';
  if (isRunning) {
    const advice = "Read the master's log. If 'interface' or 'ret_port' has changed, restart the master.";
    return walk.check('port', advice, async () => {
      const [status, body] = await within(REPLY_MS, askReadiness(isEverywhere ? '127.0.0.1' : given, port));
      if (status !== 200) throw new Error(`${where} is not ready: ${body}`);
      return saw(`${where} is ready`);
    });
  }
  return walk.check('port', "Correct 'interface' or 'ret_port'.", async () => {
    const server = createServer();
    try {
      await new Promise<void>((resolve, reject) =>
        server.once('error', reject).listen({ port, ...(given !== '0.0.0.0' && { host: given }) }, resolve),
      );
      server.close();
      return saw(`${where} is free`);
    } catch (error) {
      if (errorCode(error) !== 'EADDRINUSE') throw new Error(`cannot listen on ${where}: ${causeOf(error)}`);
      const advice =
        "If that is Salt, give Brine another 'ret_port' in a 'brine:' block, and its minions 'master_port'.";
      throw new Cause(`another program listens on ${where}`, advice);
    }
  });
}

function askReadiness(host: string, port: number): Promise<[status: number, body: string]> {
  return new Promise((resolve, reject) => {
    get({ host, port, path: '/readyz' }, (response) =>
      text(response).then((body) => resolve([response.statusCode ?? 0, body.trim()]), reject),
    ).on('error', reject);
  });
}

/** This host's name is often in /etc/hosts, so a name that cannot be there shows how fast the name servers are. */
async function checkResolver(walk: Walk): Promise<void> {
  for (const name of [hostname(), 'brine-doctor.invalid']) {
    await walk.check('dns', '', async () => {
      const began = performance.now();
      const found = await timedLookup(name).then(({ addresses }) => addresses.join(', '), causeOf);
      const advice = `Lookups are slow. The master does not wait for them, but templates may. ${DNS_ADVICE}`;
      return saw(`${name}: ${found}`, performance.now() - began > SLOW_LOOKUP_MS ? advice : undefined);
    });
  }
}
