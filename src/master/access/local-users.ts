// The sockets for other users of the master's host: one for each that `publisher_acl` names, and one for logins.
import { chmodSync, chownSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import { join } from 'node:path';
import { type Control, controlApi, loginApi, loginSocket, userSocket, usersFolder } from '../../client/control-api.ts';
import { setting } from '../../config/settings.ts';
import type { MaybePromise } from '../../lang/values.ts';
import { MAX_MESSAGE_BYTES } from '../../link/limits.ts';
import { listenAt } from '../../link/local-socket.ts';
import { forwardTo, Peer } from '../../link/peer.ts';
import { allGroups, allUsers, findUser, type User } from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';
import type { Caller, Doorman } from './doorman.ts';
import { itemsFor } from './grants.ts';

const FROM = 'the local socket';
const MAX_LOGIN_BYTES = 8192;
const LOGIN_MS = 60_000;
const MAX_CONNECTIONS = 500;

function serveLogin(doorman: Doorman, socket: Socket): void {
  let caller = (): MaybePromise<Caller> => {
    throw new BrineError('login.failed', 'log in first');
  };
  const timer = setTimeout(() => socket.destroy(), LOGIN_MS);
  socket.once('close', () => clearTimeout(timer));
  const control: Control = async (method, params) => (await caller()).control(method, params);
  const peer: Peer<typeof loginApi, Record<never, never>> = new Peer(socket, {
    local: loginApi,
    remote: {},
    maxMessageBytes: MAX_LOGIN_BYTES,
    handlers: {
      ...forwardTo(controlApi, control),
      async login({ proof, wantsToken }) {
        const session = !('token' in proof) && wantsToken ? await doorman.logIn(proof, FROM) : undefined;
        const given = session ?? proof;
        const admitted = await ('token' in given
          ? doorman.byToken(given.token, FROM)
          : doorman.byPassword(given, FROM));
        // A token may be revoked while the connection lasts.
        caller = () => ('token' in given ? doorman.byToken(given.token, FROM) : admitted);
        clearTimeout(timer);
        peer.allowMessagesUpTo(MAX_MESSAGE_BYTES);
        return session
          ? { token: session.token, ttlMs: (session.validity.expires_at ?? 0) - session.validity.created_at }
          : null;
      },
    },
  });
}

/** Returns the way to stop. */
export async function serveLocalUsers(doorman: Doorman): Promise<() => void> {
  const { config, log } = doorman.services;
  const servers: Server[] = [];
  const listen = async (path: string, mode: number, serve: (socket: Socket) => void) => {
    servers.push(Object.assign(await listenAt(path, serve), { maxConnections: MAX_CONNECTIONS }));
    chmodSync(path, mode);
  };
  // Nobody else can enter the folder until each socket has its owner and mode.
  const folder = usersFolder(config);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  chmodSync(folder, 0o700);
  for (const name of readdirSync(folder)) rmSync(join(folder, name));
  await listen(loginSocket(config), 0o666, (socket) => serveLogin(doorman, socket));

  const acl = setting(config.opts, 'publisher_acl');
  // A directory need not list its users, but finds those that are named in full.
  const named = [...acl.keys()].flatMap((key) => (typeof key === 'string' && findUser(key)) || []);
  const groups = acl.size > 0 ? allGroups() : [];
  const groupsOf = ({ name, gid }: User) =>
    groups.filter((group) => group.gid === gid || group.members.includes(name)).map((group) => group.name);
  for (const user of new Map(
    [...(acl.size > 0 ? allUsers() : []), ...named].map((each) => [each.uid, each]),
  ).values()) {
    const items = itemsFor(acl, user.name, groupsOf(user), setting(config.opts, 'permissive_acl'));
    if (items.length === 0 || user.uid === 0 || user.uid === process.getuid?.()) continue;
    if (process.getuid?.() !== 0) {
      log.warning(`publisher_acl does not work for ${user.name}: it needs a master that runs as root`);
      continue;
    }
    const handlers = forwardTo(controlApi, doorman.admit('publisher_acl', user.name, items, FROM).control);
    const path = userSocket(config, user.uid);
    await listen(path, 0o600, (socket) => new Peer(socket, { local: controlApi, remote: {}, handlers }));
    chownSync(path, user.uid, user.gid);
  }
  chmodSync(folder, 0o755);
  return () => servers.forEach((server) => server.close());
}
