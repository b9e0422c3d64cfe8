// Users and groups. The local files answer most questions at once; `getent` answers for LDAP and other NSS sources.
import { readFileSync, statSync } from 'node:fs';
import { type Identity, queryProgram } from './programs.ts';

export interface User {
  readonly name: string;
  readonly password: string;
  readonly uid: number;
  readonly gid: number;
  readonly gecos: string;
  readonly home: string;
  readonly shell: string;
}

export interface Group {
  readonly name: string;
  readonly password: string;
  readonly gid: number;
  readonly members: readonly string[];
}

function records(text: string): string[][] {
  return text
    .split('\n')
    .map((line) => line.split(':'))
    .filter(([name, , id]) => /^[^#+-]/.test(name ?? '') && /^\d+$/.test(id ?? ''));
}

export function parseUsers(text: string): User[] {
  return records(text).map(([name = '', password = '', uid, gid, gecos = '', home = '', shell = '']) => {
    return { name, password, uid: Number(uid), gid: Number(gid), gecos, home, shell };
  });
}

export function parseGroups(text: string): Group[] {
  return records(text).map(([name = '', password = '', gid, members = '']) => {
    return { name, password, gid: Number(gid), members: members.split(',').filter(Boolean) };
  });
}

/** An answer from NSS is kept this long, so that a walk over a tree asks once and not for every file. */
const REMOTE_ANSWER_MS = 2000;

class Database<Entry extends { readonly name: string }> {
  #version = '';
  #local: Entry[] = [];
  readonly #remote = new Map<string | number, { entry: Entry | undefined; until: number }>();

  constructor(
    private readonly name: 'passwd' | 'group',
    private readonly parse: (text: string) => Entry[],
    private readonly idOf: (entry: Entry) => number,
  ) {}

  /** The file is read again whenever it changes, since an earlier state may have added the account. */
  local(): Entry[] {
    const stats = statSync(`/etc/${this.name}`, { throwIfNoEntry: false });
    const version = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    if (version !== this.#version) {
      this.#local = stats ? this.parse(readFileSync(`/etc/${this.name}`, 'utf8')) : [];
      this.#version = version;
    }
    return this.#local;
  }

  find(key: string | number): Entry | undefined {
    const local = this.local().find((entry) => (typeof key === 'number' ? this.idOf(entry) : entry.name) === key);
    if (local || key === '') return local;
    const known = this.#remote.get(key);
    if (known && known.until > performance.now()) return known.entry;
    const [entry] = this.parse(queryProgram(['getent', this.name, '--', String(key)]) ?? '');
    // A missing name is always asked for again: the state before may have joined the directory that has it.
    if (entry || typeof key === 'number') this.#remote.set(key, { entry, until: performance.now() + REMOTE_ANSWER_MS });
    return entry;
  }

  all(): Entry[] {
    const listed = queryProgram(['getent', this.name]);
    return listed === undefined ? this.local() : this.parse(listed);
  }
}

const users = new Database('passwd', parseUsers, (user) => user.uid);
const groups = new Database('group', parseGroups, (group) => group.gid);

/** By name, or by id when given a number. */
export function findUser(key: string | number): User | undefined {
  return users.find(key);
}

export function findGroup(key: string | number): Group | undefined {
  return groups.find(key);
}

export function allUsers(): User[] {
  return users.all();
}

export function allGroups(): Group[] {
  return groups.all();
}

/** The primary group first. */
export function groupIdsOf(user: User): number[] {
  const listed = queryProgram(['id', '-G', '--', user.name])?.match(/\d+/g)?.map(Number);
  const memberships =
    listed ?? groups.local().flatMap((group) => (group.members.includes(user.name) ? [group.gid] : []));
  // Where users share a uid, `id` adds the primary group of the first of them.
  const borrowed = findUser(user.uid)?.gid;
  const isOwn = (gid: number) => gid !== borrowed || findGroup(gid)?.members.includes(user.name);
  return [...new Set([user.gid, ...memberships.filter(isOwn)])];
}

export function identityOf(user: User, gid = user.gid): Identity {
  return { name: user.name, uid: user.uid, gid, groups: groupIdsOf(user) };
}

export function currentUser(): User | undefined {
  return findUser(process.geteuid?.() ?? 0);
}

/** Python's `os.path.expanduser`. */
export function expandHome(path: string, home?: string): string {
  if (!path.startsWith('~')) return path;
  const [prefix, name] = /^~([^/]*)/.exec(path)!;
  const folder = name ? findUser(name)?.home : (home ?? process.env.HOME ?? currentUser()?.home);
  return folder === undefined ? path : folder.replace(/\/+$/, '') + path.slice(prefix.length) || '/';
}
