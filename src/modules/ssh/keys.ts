// Public keys, and the lines of authorized_keys and known_hosts as sshd(8) describes them. Pure.
import { createHash, createHmac, getHashes, randomBytes } from 'node:crypto';
import { fnmatch } from '../../lang/fnmatch.ts';
import { BrineError } from '../../system/failure.ts';

const KEY_TYPE = String.raw`(?:sk-)?(?:ssh|ecdsa|rsa-sha2)-[\w@.-]+`;
const OPTION = String.raw`(?:"(?:\\"|[^"])*"|[^\s,"])+`;
const AUTHORIZED_LINE = new RegExp(String.raw`^(?:(${OPTION}(?:,${OPTION})*)\s+)??(${KEY_TYPE})\s+(\S+)\s*(.*)$`);
const SHORT_TYPES = new Map(
  Object.entries({
    'ssh-rsa': ['r', 'rsa'],
    'ssh-dss': ['d', 'dsa', 'dss'],
    'ecdsa-sha2-nistp256': ['e', 'ecdsa'],
    'ssh-ed25519': ['ed25519'],
  }).flatMap(([full, names]) => names.map((name) => [name, full])),
);

export function fullKeyType(type: string): string {
  const full = SHORT_TYPES.get(type) ?? type;
  if (!new RegExp(`^${KEY_TYPE}$`).test(full))
    throw new BrineError('argument.invalid', `'${type}' is not a type of SSH key`);
  return full;
}

export function isKeyData(text: string): boolean {
  return text.length % 4 === 0 && hasKeyAlphabet(text);
}

export function hasKeyAlphabet(text: string): boolean {
  return /^[A-Za-z\d+/]+={0,2}$/.test(text);
}

/** Salt's form: pairs of hexadecimal digits with colons between them. */
export function fingerprintOf(key: string, hashType: string): string {
  const algorithm = hashType.toLowerCase() || 'sha256';
  if (!getHashes().includes(algorithm))
    throw new BrineError('argument.invalid', `'${hashType}' is not a hash type for fingerprints`);
  return createHash(algorithm)
    .update(Buffer.from(key, 'base64'))
    .digest('hex')
    .replace(/..(?!$)/g, '$&:');
}

/** Also takes the forms that OpenSSH prints: `SHA256:...` and `MD5:...`. */
export function hasFingerprint(key: string, fingerprint: string, hashType: string): boolean {
  if (fingerprint.startsWith('MD5:')) return fingerprintOf(key, 'md5') === fingerprint.slice(4).toLowerCase();
  if (!fingerprint.startsWith('SHA256:')) return fingerprintOf(key, hashType) === fingerprint.toLowerCase();
  return (
    fingerprintOf(key, 'sha256').replaceAll(':', '') === Buffer.from(fingerprint.slice(7), 'base64').toString('hex')
  );
}

export interface AuthorizedKey {
  readonly options: readonly string[];
  readonly enc: string;
  readonly key: string;
  readonly comment: string;
}

export function parseAuthorizedKey(line: string): AuthorizedKey | undefined {
  const [, options = '', enc, key = '', comment = ''] = AUTHORIZED_LINE.exec(line.trim()) ?? [];
  if (enc === undefined || line.trimStart().startsWith('#')) return undefined;
  return { options: options.match(new RegExp(OPTION, 'g')) ?? [], enc, key, comment };
}

/** Refuses what sshd would read as another key, or as more than one. */
export function formatAuthorizedKey({ options, enc, key, comment }: AuthorizedKey): string {
  if (!isKeyData(key)) throw new BrineError('argument.invalid', `'${key}' is not a public key in base64`);
  const line = [options.join(','), enc, key, comment.trim()].filter(Boolean).join(' ');
  const read = parseAuthorizedKey(line);
  if (read?.key !== key || read.options.join(',') !== options.join(','))
    throw new BrineError('argument.invalid', 'the options or the comment hold a line break, or a space outside quotes');
  return line;
}

export interface HostKey {
  readonly hostname: string;
  readonly enc: string;
  readonly key: string;
}

/** Lines that start with `@revoked` or `@cert-authority` are not a host's own keys. */
export function parseHostKey(line: string): HostKey | undefined {
  const [hostname = '', enc = '', key = ''] = line.trim().split(/\s+/);
  return /^[#@]/.test(hostname) || !hasKeyAlphabet(key) ? undefined : { hostname, enc, key };
}

export function hostLabel(host: string, port = 22): string {
  if (!/^[^\s,#@|-][^\s,]*$/.test(host)) throw new BrineError('argument.invalid', `'${host}' is not a host name`);
  return port === 22 ? host : `[${host}]:${port}`;
}

export function hashLabel(label: string, salt = randomBytes(20)): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(label.toLowerCase()).digest('base64')}`;
}

export function isForHost({ hostname }: HostKey, label: string): boolean {
  if (hostname.startsWith('|1|')) return hashLabel(label, Buffer.from(hostname.split('|')[2]!, 'base64')) === hostname;
  // Only `*` and `?` are special; brackets enclose a host that has a port.
  const fits = (pattern: string) => fnmatch(label.toLowerCase(), pattern.toLowerCase().replaceAll('[', '[[]'));
  const patterns = hostname.split(',');
  return patterns.some(fits) && !patterns.some((pattern) => pattern.startsWith('!') && fits(pattern.slice(1)));
}
