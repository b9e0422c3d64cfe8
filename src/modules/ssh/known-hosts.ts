// Reads and edits known_hosts, and asks servers for their keys.
import { resolve } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { flag, lastLines, runTool } from '../../system/tools.ts';
import { requireUser, userNamed } from '../user/database.ts';
import { KeyFile } from './key-file.ts';
import {
  fingerprintOf,
  fullKeyType,
  hasFingerprint,
  hasKeyAlphabet,
  hashLabel,
  type HostKey,
  hostLabel,
  isForHost,
  isKeyData,
  parseHostKey,
} from './keys.ts';

export const hostParams = {
  fingerprint: textOrNothing,
  key: textOrNothing,
  port: p.int.default(22),
  enc: textOrNothing,
  config: textOrNothing,
  hash_known_hosts: p.bool.default(true),
  timeout: p.int.default(5),
  fingerprint_hash_type: textOrNothing,
};

interface Place {
  readonly user: string;
  readonly config: string;
}

export interface KnownHost extends Place {
  readonly hostname: string;
  readonly port: number;
}

export type WantedHost = KnownHost & Args<typeof hostParams>;

export function knownHostsFile({ user, config }: Place): KeyFile {
  if (user) {
    const owner = requireUser(user);
    return new KeyFile(resolve(owner.home || '/', config || '.ssh/known_hosts'), owner);
  }
  if (config && !config.startsWith('/'))
    throw new BrineError('argument.invalid', "without 'user', 'config' must be an absolute path");
  return new KeyFile(config || '/etc/ssh/ssh_known_hosts', undefined);
}

export function storedKeys(host: KnownHost): HostKey[] {
  const label = hostLabel(host.hostname, host.port);
  const lines = host.user && !userNamed(host.user) ? [] : knownHostsFile(host).lines();
  return lines.flatMap((line) => parseHostKey(line) ?? []).filter((entry) => isForHost(entry, label));
}

/** None if there are none. */
export function describeHostKeys(keys: readonly HostKey[], hashType = ''): Value {
  const described = keys.map((each) => dict({ ...each, fingerprint: fingerprintOf(each.key, hashType) }));
  return keys.length > 0 ? described : null;
}

export function hostStatus(
  stored: readonly HostKey[],
  {
    key,
    fingerprint,
    fingerprint_hash_type: hashType,
  }: Pick<WantedHost, 'key' | 'fingerprint' | 'fingerprint_hash_type'>,
): 'add' | 'update' | 'exists' {
  if (stored.length === 0) return 'add';
  const fits = (each: HostKey) =>
    key ? each.key === key : !fingerprint || hasFingerprint(each.key, fingerprint, hashType);
  return stored.some(fits) ? 'exists' : 'update';
}

export async function scanHost(
  context: Context,
  {
    hostname,
    port,
    enc,
    timeout,
    hash_known_hosts,
  }: Pick<WantedHost, 'hostname' | 'port' | 'enc' | 'timeout' | 'hash_known_hosts'>,
): Promise<HostKey[]> {
  const label = hostLabel(hostname, port);
  const options = [
    '-p',
    String(port),
    '-T',
    String(timeout),
    ...(enc ? ['-t', enc] : []),
    ...flag('-H', hash_known_hosts),
  ];
  const { stdout, stderr } = await runTool(context, ['ssh-keyscan', ...options, '--', hostname]);
  const keys = stdout.split('\n').flatMap((line) => parseHostKey(line) ?? []);
  if (keys.length === 0)
    throw new BrineError('ssh.unreachable', `${label} gave no ${enc || 'host'} key\n${lastLines(stderr)}`.trim());
  return keys;
}

/** Gives warnings for what Salt accepts, although it is a mistake. */
export function checkWanted({ key, fingerprint, fingerprint_hash_type: hashType, enc }: WantedHost): string[] {
  const invalid = (reason: string) => new BrineError('argument.invalid', reason);
  if (key && !enc) throw invalid("'key' needs 'enc'");
  if (!key) return [];
  if (!hasKeyAlphabet(key)) throw invalid("'key' is not a public key in base64");
  if (!isKeyData(key)) return ["'key' is not a whole public key, so ssh will not use it"];
  return fingerprint && !hasFingerprint(key, fingerprint, hashType)
    ? ["'key' is stored, although 'fingerprint' is not its fingerprint"]
    : [];
}

/** Takes out the host's lines, or only those with these types of key, and adds `added`. */
export function replaceHostLines(host: KnownHost, types?: readonly string[], added: readonly string[] = []): void {
  const [file, label] = [knownHostsFile(host), hostLabel(host.hostname, host.port)];
  const kept = file.lines().filter((line) => {
    const entry = parseHostKey(line);
    return !entry || !isForHost(entry, label) || types?.includes(entry.enc) === false;
  });
  file.write([...kept, ...added]);
}

/** Salt's `old` and `new`, or undefined if the right key is there. With no key and no fingerprint, the server decides. */
export async function storeHost(context: Context, host: WantedHost): Promise<{ old: Value; new: Value } | undefined> {
  checkWanted(host);
  const { hostname, key, fingerprint, fingerprint_hash_type: hashType } = host;
  const stored = storedKeys(host);
  if ((key || fingerprint) && hostStatus(stored, host) === 'exists') return undefined;
  const old = describeHostKeys(stored, hashType);
  const label = hostLabel(hostname, host.port);
  const store = (keys: HostKey[]) =>
    replaceHostLines(
      host,
      keys.map(({ enc }) => enc),
      keys.map((each) => `${each.hostname} ${each.enc} ${each.key}`),
    );
  if (key) {
    const enc = fullKeyType(host.enc);
    store([{ hostname: host.hash_known_hosts ? hashLabel(label) : label, enc, key }]);
    return { old, new: [dict({ hostname, enc, key, port: label === hostname ? undefined : host.port })] };
  }
  const offered = await scanHost(context, host);
  const trusted = offered.filter((each) => !fingerprint || hasFingerprint(each.key, fingerprint, hashType));
  if (trusted.length === 0) {
    const seen = offered.map((each) => `${each.enc} ${fingerprintOf(each.key, hashType)}`);
    throw new BrineError('ssh.key_mismatch', `no key of ${label} has that fingerprint. It offers:\n${seen.join('\n')}`);
  }
  if (trusted.some((each) => stored.some((known) => known.key === each.key))) return undefined;
  store(trusted);
  return { old, new: describeHostKeys(trusted, hashType) };
}
