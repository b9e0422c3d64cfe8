// apt's signing keys, as keyring files. apt-key is not used: Debian 13 no longer has it.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { type Dict, dict } from '../../lang/values.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { hideLogins } from '../../system/logins.ts';
import { listSystemFolder } from '../../system/read.ts';
import { withScratchFolder } from '../../system/scratch.ts';
import { outputOf, runTool, type Symptoms } from '../../system/tools.ts';

export const TRUSTED = '/etc/apt/trusted.gpg.d';
export const KEYRINGS = '/etc/apt/keyrings';

const ARMOR = /-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END PGP PUBLIC KEY BLOCK-----/gs;
/** The first byte of a public key packet, in the old and the new packet format of RFC 4880. */
const KEY_PACKET_TAGS = [0x98, 0x99, 0x9a, 0xc6];
const GPG_TIMEOUT_MS = 120_000;
const SYMPTOMS: Symptoms = [
  ['source.not_found', /keyserver receive failed: No data|no valid OpenPGP data|rejected by import screener/],
  ['source.unreachable', /keyserver receive failed/],
];

/** The binary form of keys in either form. */
export function readKey(content: Buffer, origin: string): Buffer {
  const blocks = Array.from(content.toString('latin1').matchAll(ARMOR), ([, body = '']) => {
    // Headers have a colon, and the checksum starts with an equals sign.
    const lines = body.split('\n').filter((line) => !/^\s*=\S{4}\s*$|:/.test(line));
    return Buffer.from(lines.join(''), 'base64');
  });
  const key = blocks.length > 0 ? Buffer.concat(blocks) : content;
  if (KEY_PACKET_TAGS.includes(key[0] ?? 0)) return key;
  throw new BrineError('pkg.signature', `${origin} is not an OpenPGP public key`);
}

export function hasKey(keyring: string, key: Buffer): boolean {
  return existsSync(keyring) && readKey(readFileSync(keyring), keyring).equals(key);
}

/** apt reads a keyring by its suffix, and as the user _apt. */
export function saveKey(keyring: string, key: Buffer): void {
  const lines = key.toString('base64').replace(/.{1,64}/g, '$&\n');
  const armored = `-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n${lines}-----END PGP PUBLIC KEY BLOCK-----\n`;
  mkdirSync(dirname(keyring), { recursive: true, mode: 0o755 });
  writeAtomically(keyring, keyring.endsWith('.asc') ? armored : key, { mode: 0o644 });
}

export function checkKeyId(id: string): string {
  const plain = id.replace(/^0x| /gi, '').toUpperCase();
  if (/^[\dA-F]{8,64}$/.test(plain)) return plain;
  throw new BrineError(
    'argument.invalid',
    `'${id}' is not a key id or a fingerprint; quote it if YAML reads it as a number`,
  );
}

type Gpg = (...words: string[]) => Promise<string>;

/** In a home of its own, so that root's keys and settings play no part. The helpers that gpg starts end when it is gone. */
function withGpg<T>(context: Context, work: (gpg: Gpg, home: string) => Promise<T>): Promise<T> {
  return withScratchFolder((home) => {
    const options = { env: { GNUPGHOME: home }, timeoutMs: GPG_TIMEOUT_MS };
    const gpg: Gpg = async (...words) =>
      outputOf(await runTool(context, ['gpg', '--batch', '--yes', ...words], options), 'pkg.signature', SYMPTOMS);
    return work(gpg, home);
  });
}

export function receiveKeys(context: Context, keyserver: string, ids: readonly string[]): Promise<Buffer> {
  if (!keyserver) throw new BrineError('argument.invalid', "'keyid' needs 'keyserver'");
  if (/[\r\n]/.test(keyserver)) throw new BrineError('argument.invalid', "'keyserver' must be one line");
  const shown = hideLogins(keyserver);
  return withGpg(context, async (gpg, home) => {
    // The address may hold a password, and any user can read a command line.
    writeFileSync(`${home}/gpg.conf`, `keyserver ${keyserver}\n`);
    await gpg('--keyserver-options=honor-http-proxy', '--recv-keys', ...ids.map(checkKeyId));
    await gpg(`--output=${home}/keys`, '--export', ...ids.map(checkKeyId));
    if (!existsSync(`${home}/keys`))
      throw new BrineError('source.not_found', `${shown} has no usable key ${ids.join(', ')}`);
    return readKey(readFileSync(`${home}/keys`), `the answer of ${shown}`);
  });
}

export interface KeyFacts {
  readonly keyring: string;
  readonly fingerprint: string;
  readonly facts: Dict;
}

/** The records of `--with-colons`, as doc/DETAILS in GnuPG describes them. */
function parseKeys(output: string, keyring: string): KeyFacts[] {
  const number = (text = '') => (text ? Number(text) : null);
  const describe = (records: string): Dict => {
    const rows = records.split('\n').map((line) => line.split(':'));
    const [, validity, bits, algorithm, keyid, created, expires, , , , , capability] = rows[0]!;
    const uid = rows.findLast(([kind]) => kind === 'uid');
    return dict({
      algorithm: number(algorithm),
      bits: number(bits),
      capability,
      date_creation: number(created),
      date_expiration: number(expires),
      keyid,
      validity,
      fingerprint: rows.find(([kind]) => kind === 'fpr')?.[9],
      uid: uid?.[9],
      uid_hash: uid?.[7],
    });
  };
  return output
    .split(/^(?=pub:)/m)
    .filter((records) => records.startsWith('pub:'))
    .map((records) => {
      const [facts, ...subkeys] = records.split(/^(?=sub:)/m).map(describe) as [Dict, ...Dict[]];
      if (subkeys.length > 0) facts.set('subkey', subkeys.at(-1)!);
      return { keyring, fingerprint: /^fpr:+(\w+)/m.exec(records)?.[1] ?? '', facts };
    });
}

/** Without a folder, the keys that apt trusts for every repository. */
export function listKeys(context: Context, folder = ''): Promise<KeyFacts[]> {
  const inFolder = listSystemFolder(folder || TRUSTED).map((name) => join(folder || TRUSTED, name));
  const keyrings = [...(folder ? [] : ['/etc/apt/trusted.gpg']), ...inFolder].filter(
    (path) => /\.(gpg|asc)$/.test(path) && existsSync(path) && readFileSync(path).length > 0,
  );
  return withGpg(context, async (gpg) => {
    const found = [];
    for (const keyring of keyrings)
      found.push(...parseKeys(await gpg('--with-colons', '--show-keys', keyring), keyring));
    return found;
  });
}

/** Other keys in the same file stay. False if there is no such key. */
export async function deleteKey(context: Context, id: string, folder = ''): Promise<boolean> {
  const keys = await listKeys(context, folder);
  const doomed = keys.filter(({ fingerprint }) => fingerprint.endsWith(checkKeyId(id)));
  for (const { keyring } of doomed) {
    const others = keys.filter((key) => key.keyring === keyring && !doomed.includes(key));
    if (others.length === 0) rmSync(keyring, { force: true });
    else {
      await withGpg(context, async (gpg, home) => {
        await gpg('--no-autostart', '--import', keyring);
        await gpg(`--output=${home}/keys`, '--export', ...others.map(({ fingerprint }) => fingerprint));
        saveKey(keyring, readFileSync(`${home}/keys`));
      });
    }
  }
  return doomed.length > 0;
}
