// The way to the master on this host, across its restarts.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { connectLocal } from '../link/local-socket.ts';
import { Peer } from '../link/peer.ts';
import { BrineError, errorCode, failureCodeOf, messageOf } from '../system/failure.ts';
import {
  type Control,
  controlSocket,
  loginApi,
  loginSocket,
  type OnToken,
  type Proof,
  userSocket,
  usersFolder,
} from './control-api.ts';

export interface ConnectionOptions {
  /** How long to keep trying after the master has gone. */
  readonly patienceMs: number;
  readonly onLost?: (() => void) | undefined;
  /** Another way to the same store, to use while the master is away. */
  readonly standIn?: (() => Promise<Control>) | undefined;
  readonly login?: { readonly proof: Proof; readonly onToken?: OnToken | undefined } | undefined;
  /** Closes the connection for good. */
  readonly signal?: AbortSignal | undefined;
}

const RECONNECT_MS = 250;

async function openSocket(config: Config, hasLogin: boolean) {
  if (hasLogin) {
    if (setting(config.opts, 'external_auth').size > 0 || existsSync(usersFolder(config)))
      return connectLocal(loginSocket(config));
    throw new BrineError('login.failed', 'this master takes no logins: external_auth is not set');
  }
  try {
    return await connectLocal(controlSocket(config));
  } catch (error) {
    if (errorCode(error) !== 'EACCES') throw error;
    const own = userSocket(config, process.getuid?.() ?? 0);
    if (existsSync(own)) return connectLocal(own);
    const ways = 'Others need an entry in publisher_acl, or a login with --auth';
    throw new BrineError(
      'permission.denied',
      `only the master's own user and root may use ${controlSocket(config)}. ${ways}`,
    );
  }
}

async function dial(config: Config, { login }: ConnectionOptions) {
  const socket = await openSocket(config, login !== undefined);
  const peer = socket && new Peer(socket, { local: {}, remote: loginApi, handlers: {} });
  if (!peer || !login) return peer;
  try {
    const session = await peer.request('login', { proof: login.proof, wantsToken: login.onToken !== undefined });
    if (session) login.onToken?.(session.token, session.ttlMs);
    return peer;
  } catch (error) {
    peer.close('the login failed');
    throw error;
  }
}

/** Undefined if the master is not running. A request that its end cuts short is sent again when it is back. */
export async function connectToMaster(config: Config, options: ConnectionOptions): Promise<Control | undefined> {
  const { patienceMs, onLost, standIn, signal } = options;
  let peer = await dial(config, options);
  if (!peer) return undefined;
  signal?.addEventListener('abort', () => peer?.close('the client has been closed'));
  let other: Promise<Control> | undefined;
  let redialling: Promise<void> | undefined;
  const redial = async () => {
    await sleep(RECONNECT_MS);
    // The master may be gone again in the middle of a login, and its users' sockets are closed while it makes them.
    const isPassing = (error: unknown) => ['master.unreachable', 'permission.denied'].includes(failureCodeOf(error));
    if (!signal?.aborted && (!peer || peer.closedFor !== undefined))
      peer = await dial(config, options).catch((error: unknown) =>
        isPassing(error) ? undefined : Promise.reject(error),
      );
  };
  const forget = (error: unknown) => ((other = undefined), Promise.reject(error));
  return async (method, params) => {
    let deadline: number | undefined;
    for (let isLost = false; ;) {
      if (signal?.aborted) throw new BrineError('master.unreachable', 'the client has been closed');
      try {
        if (peer) return await (peer.request as Control)(method, params);
        if (standIn) return await (await (other ??= standIn().catch(forget)))(method, params);
      } catch (error) {
        const isAway = failureCodeOf(error) === 'master.unreachable' && !messageOf(error).startsWith('protocol error');
        // A submission that was cut short may have been stored, which only the database can tell.
        if (!isAway && !(deadline !== undefined && failureCodeOf(error) === 'store.unavailable')) throw error;
      }
      deadline ??= performance.now() + patienceMs;
      if (!isLost && !(peer && standIn)) {
        isLost = true;
        onLost?.();
      }
      if (performance.now() >= deadline)
        throw new BrineError('master.unreachable', 'the master stopped and has not come back');
      await (redialling ??= redial().finally(() => (redialling = undefined)));
    }
  };
}

export function masterNotRunning(config: Config): BrineError {
  return new BrineError('master.unreachable', `the master is not running: nothing listens on ${controlSocket(config)}`);
}
