// The way to the master on this host, across its restarts.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../config/load.ts';
import { connectLocal } from '../link/local-socket.ts';
import { Peer } from '../link/peer.ts';
import { BrineError, errorCode, failureCodeOf, messageOf } from '../system/failure.ts';
import { type Control, controlApi, controlSocket } from './control-api.ts';

export interface ConnectionOptions {
  /** How long to keep trying after the master has gone. */
  readonly patienceMs: number;
  readonly onLost?: () => void;
  /** Another way to the same store, to use while the master is away. */
  readonly standIn?: (() => Promise<Control>) | undefined;
}

const RECONNECT_MS = 250;

async function dial(config: Config) {
  try {
    const socket = await connectLocal(controlSocket(config));
    return socket && new Peer(socket, { local: {}, remote: controlApi, handlers: {} });
  } catch (error) {
    if (errorCode(error) !== 'EACCES') throw error;
    throw new BrineError('permission.denied', `only the master's own user and root may use ${controlSocket(config)}`);
  }
}

/** Undefined if the master is not running. A request that its end cuts short is sent again when it is back. */
export async function connectToMaster(
  config: Config,
  { patienceMs, onLost, standIn }: ConnectionOptions,
): Promise<Control | undefined> {
  let peer = await dial(config);
  if (!peer) return undefined;
  let other: Control | undefined;
  return async (method, params) => {
    let deadline: number | undefined;
    for (let isLost = false; ;) {
      try {
        if (peer) return await peer.request(method, params);
        if (standIn) return await (other ??= await standIn())(method, params);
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
      await sleep(RECONNECT_MS);
      peer = await dial(config);
    }
  };
}

export function masterNotRunning(config: Config): BrineError {
  return new BrineError('master.unreachable', `the master is not running: nothing listens on ${controlSocket(config)}`);
}
