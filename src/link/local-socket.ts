// Unix sockets in an owner-only folder: how commands reach the master, and workers their minion.
import { chmodSync, closeSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { errorCode } from '../system/failure.ts';

const MAX_SOCKET_PATH_BYTES = 100;

/** A socket's path has a short limit, past which it is silently cut. An open folder gives it a short name. */
function shortName(path: string): { name: string; release(): void } {
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return { name: path, release() {} };
  const folder = openSync(dirname(path), 'r');
  return { name: `/proc/self/fd/${folder}/${basename(path)}`, release: () => closeSync(folder) };
}

/** Undefined if nothing listens there. */
export async function connectLocal(path: string): Promise<Socket | undefined> {
  let short: ReturnType<typeof shortName> | undefined;
  try {
    const { name } = (short = shortName(path));
    return await new Promise((resolve, reject) => {
      const socket = connect(name, () => resolve(socket)).once('error', reject);
    });
  } catch (error) {
    if (['ENOENT', 'ECONNREFUSED'].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  } finally {
    short?.release();
  }
}

/** Undefined if another process already listens there. */
export async function listenLocal(path: string, onConnection: (socket: Socket) => void): Promise<Server | undefined> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  chmodSync(dirname(path), 0o700);
  const rival = await connectLocal(path);
  if (rival) return void rival.destroy();
  return listenAt(path, onConnection);
}

/** Takes the path over. Who may connect is the caller's to see to. */
export function listenAt(path: string, onConnection: (socket: Socket) => void): Promise<Server> {
  rmSync(path, { force: true });
  const { name, release } = shortName(path);
  return new Promise((resolve, reject) => {
    const server = createServer(onConnection).once('error', reject).once('close', release);
    server.listen(name, () => resolve(server));
  });
}
