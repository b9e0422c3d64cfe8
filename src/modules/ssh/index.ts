// The functions of `ssh`.
import { join, resolve } from 'node:path';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, isTruthy, type Value } from '../../lang/values.ts';
import { allUsers } from '../../system/accounts.ts';
import { BrineError, failure } from '../../system/failure.ts';
import { listSystemFolder, readSystemFile } from '../../system/read.ts';
import { userNamed } from '../user/database.ts';
import {
  authorizedKeys,
  configParam as config,
  editKeys,
  hashTypeParam as fingerprint_hash_type,
  type KeyPlace,
  keysFromSource,
  statusOf,
} from './authorized.ts';
import { type AuthorizedKey, fingerprintOf, fullKeyType, hashLabel, isKeyData, parseHostKey } from './keys.ts';
import {
  describeHostKeys,
  hostParams,
  hostStatus,
  knownHostsFile,
  replaceHostLines,
  scanHost,
  storedKeys,
  storeHost,
} from './known-hosts.ts';

const user = p.text;
const keyParams = {
  user,
  key: p.text,
  enc: p.text.default('ssh-rsa'),
  comment: textOrNothing,
  options: p.textList.default([]),
  config,
  cache_keys: p.notNeeded,
  fingerprint_hash_type,
};
const sourceParams = { user, source: p.text, config, saltenv: p.text.optional(), fingerprint_hash_type };
const whose = { user: textOrNothing, hostname: p.text };
const { port, enc, key, fingerprint, timeout, hash_known_hosts } = hostParams;

const usersNamed = (given: Value) => (isTruthy(given) ? asList(given).map(str) : allUsers().map(({ name }) => name));

function describeKeys(keys: readonly AuthorizedKey[], hashType: string): Dict {
  return new Dict(
    keys.map(({ key: data, enc: type, comment, options }) => [
      data,
      dict({ enc: type, comment, options: [...options], fingerprint: fingerprintOf(data, hashType) }),
    ]),
  );
}

function setKeys(place: KeyPlace, keys: readonly AuthorizedKey[]): string {
  if (!userNamed(place.user)) return 'fail';
  const present = authorizedKeys(place);
  const statuses = keys.map((each) => statusOf(each, present));
  if (statuses.every((status) => status === 'exists')) return 'no change';
  editKeys(place, keys, []);
  return statuses.includes('update') ? 'replace' : 'new';
}

function removeKeys(place: KeyPlace, keys: readonly string[]): string {
  if (!authorizedKeys(place)?.some((each) => keys.includes(each.key))) return 'Key not present';
  editKeys(place, [], keys);
  return 'Key removed';
}

/** Salt's form for a failure of the functions that change known_hosts. */
async function withStatus({ job }: Context, work: () => Dict | Promise<Dict>): Promise<Dict> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    job.fail(1, failure(error.code));
    return dict({ status: 'error', error: error.message });
  }
}

function existingKnownHosts(place: { user: string; config: string }) {
  const file = knownHostsFile(place);
  if (!file.exists) throw new BrineError('file.not_found', `${file.path} does not exist`);
  return file;
}

/** As ssh-keygen does it: one line for each name, and patterns stay readable. */
function hashedLines(line: string): string[] {
  const hosts = parseHostKey(line)?.hostname;
  if (!hosts || /[|*?!]/.test(hosts)) return [line];
  return hosts.split(',').map((host) => hashLabel(host) + line.trimStart().slice(hosts.length));
}

function keyNames(given: Value, suffix: string): string[] {
  if (given === false) return [];
  return isTruthy(given) ? [str(given)] : ['rsa', 'dsa', 'ecdsa', 'ed25519'].map((type) => `id_${type}${suffix}`);
}

export const functions: FunctionDeclaration[] = [
  brief(
    'ssh.auth_keys root',
    "A user's authorized keys; for a list of users or none, those of each.",
    { user: p.value.default(null), config, fingerprint_hash_type },
    (_, args) => {
      const found = usersNamed(args.user).flatMap((name) => {
        const keys = authorizedKeys({ user: name, config: args.config });
        return keys ? [[name, describeKeys(keys, args.fingerprint_hash_type)] as const] : [];
      });
      return isTruthy(args.user) && !Array.isArray(args.user) ? (found[0]?.[1] ?? new Dict()) : new Dict(found);
    },
  ),
  brief(
    "ssh.check_key root AAAAC3Nz ed25519 ann '[]'",
    "'add', 'update' or 'exists', for one key.",
    keyParams,
    (_, args) => statusOf({ ...args, enc: fullKeyType(args.enc) }, authorizedKeys(args)),
  ),
  brief(
    'ssh.check_key_file root salt://team.pub',
    'What ssh.check_key says of each key in a file.',
    sourceParams,
    async (context, args) => {
      const keys = await keysFromSource(context, args.source, args.saltenv);
      return new Dict(keys.map((each) => [each.key, statusOf(each, authorizedKeys(args))]));
    },
  ),
  brief('ssh.set_auth_key root AAAAC3Nz enc=ed25519', 'Authorizes a key.', keyParams, (_, args) => {
    if (!isKeyData(args.key)) return /\s/.test(args.key) ? 'invalid' : 'Invalid public key';
    return setKeys(args, [{ ...args, enc: fullKeyType(args.enc) }]);
  }),
  brief(
    'ssh.set_auth_key_from_file root salt://team.pub',
    'Authorizes the keys in a file.',
    sourceParams,
    async (context, args) => setKeys(args, await keysFromSource(context, args.source, args.saltenv)),
  ),
  brief(
    'ssh.rm_auth_key root AAAAC3Nz',
    'Removes an authorized key.',
    { user, key: p.text, config, fingerprint_hash_type },
    (_, args) => removeKeys(args, [args.key]),
  ),
  brief(
    'ssh.rm_auth_key_from_file root salt://team.pub',
    'Removes the keys in a file.',
    sourceParams,
    async (context, args) => {
      const keys = await keysFromSource(context, args.source, args.saltenv);
      return removeKeys(
        args,
        keys.map((each) => each.key),
      );
    },
  ),
  brief(
    'ssh.get_known_host_entries root git.example.com',
    'The stored keys of a host, or None.',
    { ...whose, config: textOrNothing, port, fingerprint_hash_type },
    (_, args) => describeHostKeys(storedKeys(args), args.fingerprint_hash_type),
  ),
  brief(
    'ssh.recv_known_host_entries git.example.com',
    'The keys that a server offers, or None.',
    { hostname: p.text, enc, port, hash_known_hosts, timeout, fingerprint_hash_type },
    async (context, args) => {
      const keys = await scanHost(context, args).catch((error) => {
        if (error instanceof BrineError && error.code === 'ssh.unreachable') return [];
        throw error;
      });
      return describeHostKeys(keys, args.fingerprint_hash_type);
    },
  ),
  brief(
    'ssh.check_known_host root git.example.com key=AAAAC3Nz',
    "'add', 'update' or 'exists', for a host's key or fingerprint.",
    { ...whose, key, fingerprint, config: textOrNothing, port, fingerprint_hash_type },
    (_, args) => hostStatus(storedKeys(args), args),
  ),
  brief(
    'ssh.set_known_host root git.example.com',
    "Stores a host's key.",
    { ...whose, ...hostParams },
    (context, args) =>
      withStatus(context, async () => {
        const change = await storeHost(context, args);
        return dict(
          change
            ? { status: 'updated', ...change }
            : { status: 'exists', keys: storedKeys(args).map((each) => each.key) },
        );
      }),
  ),
  brief(
    'ssh.rm_known_host root git.example.com',
    "Removes a host's keys.",
    { ...whose, config: textOrNothing, port },
    (context, args) =>
      withStatus(context, () => {
        const { path } = existingKnownHosts(args);
        replaceHostLines(args);
        return dict({ status: 'removed', comment: `${args.hostname} is not in ${path} now` });
      }),
  ),
  brief(
    'ssh.hash_known_hosts root',
    'Hashes the host names in a known_hosts file.',
    { user: textOrNothing, config: textOrNothing },
    (context, args) =>
      withStatus(context, () => {
        const file = existingKnownHosts(args);
        file.write(file.lines().flatMap(hashedLines));
        return dict({ status: 'updated', comment: `Hashed the names in ${file.path}` });
      }),
  ),
  brief(
    'ssh.host_keys private=False',
    "This host's own keys, by type.",
    { keydir: p.text.default('/etc/ssh'), private: p.bool.default(true), certs: p.bool.default(true) },
    (_, args) => {
      const keys = new Dict();
      for (const file of listSystemFolder(args.keydir)) {
        const [, type, suffix = ''] = /^ssh_host_(.+)_key((?:-cert)?\.pub)?$/.exec(file) ?? [];
        const isWanted = suffix === '' ? args.private : suffix === '.pub' || args.certs;
        if (type && isWanted) keys.set(type + suffix, readSystemFile(join(args.keydir, file))?.trim() ?? '');
      }
      return keys;
    },
  ),
  brief(
    'ssh.user_keys root prvfile=False',
    "Users' own keys, by user and file. False leaves out the public or the private ones.",
    { user: p.value.default(null), pubfile: p.value.default(null), prvfile: p.value.default(null) },
    (_, args) => {
      const found = new Dict();
      for (const account of usersNamed(args.user).flatMap((name) => userNamed(name) ?? [])) {
        const keys = [...keyNames(args.pubfile, '.pub'), ...keyNames(args.prvfile, '')].flatMap((file) => {
          const text = readSystemFile(resolve(account.home, '.ssh', file));
          return text === undefined ? [] : [[file.split('/').at(-1)!, text.trim()] as const];
        });
        if (keys.length > 0) found.set(account.name, new Dict(keys));
      }
      return found;
    },
  ),
];
