// Password hashes for /etc/shadow: Poul-Henning Kamp's MD5-crypt and Ulrich Drepper's SHA-crypt.
import { createHash } from 'node:crypto';
import { BrineError } from '../../system/failure.ts';

export const CRYPT_ALPHABET = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
export type CryptAlgorithm = 'md5' | 'sha256' | 'sha512';

const NOTHING = Buffer.alloc(0);
const MAX_ROUNDS = 10_000_000;

/** The order in which each scheme writes out the bytes of its digest, least significant first in each three. */
const BYTE_ORDER = {
  md5: [12, 6, 0, 13, 7, 1, 14, 8, 2, 15, 9, 3, 5, 10, 4, 11],
  sha256: [
    ...Array.from({ length: 10 }, (_, group) => [20, 10, 0].map((offset) => (group * 21 + offset) % 30)).flat(),
    30,
    31,
  ],
  sha512: [
    ...Array.from({ length: 21 }, (_, group) => [42, 21, 0].map((offset) => (group * 22 + offset) % 63)).flat(),
    63,
  ],
};

function encodeDigest(digest: Buffer, order: readonly number[]): string {
  let bits = order.reduceRight((all, index) => (all << 8n) | BigInt(digest[index]!), 0n);
  let text = '';
  for (; text.length * 6 < order.length * 8; bits >>= 6n) text += CRYPT_ALPHABET[Number(bits & 63n)];
  return text;
}

/** For SHA-crypt, `setting` may start with `rounds=N$`. */
export function cryptPassword(algorithm: CryptAlgorithm, password: string, setting: string): string {
  const hash = (...parts: Buffer[]) => createHash(algorithm).update(Buffer.concat(parts)).digest();
  const [, prefix = '', count = 5000, whole = ''] = /^(rounds=(\d+)\$)?([^$]*)/.exec(setting)!;
  const isMd5 = algorithm === 'md5';
  const rounds = isMd5 ? 1000 : Number(count);
  if (rounds < 1000 || rounds > MAX_ROUNDS)
    throw new BrineError('argument.invalid', `the rounds must be from 1000 to ${MAX_ROUNDS}`);
  if (/[^!-~]|[!*:;\\]/.test(whole))
    throw new BrineError('argument.invalid', 'the salt has a character that /etc/shadow cannot hold');
  const saltText = whole.slice(0, isMd5 ? 8 : 16);
  const [key, salt] = [Buffer.from(password), Buffer.from(saltText)];
  const repeated = (bytes: Buffer, length: number) => (length > 0 ? Buffer.alloc(length, bytes) : NOTHING);

  const alternate = hash(key, salt, key);
  const parts = [key, isMd5 ? Buffer.from('$1$') : NOTHING, salt, repeated(alternate, key.length)];
  const [forOne, forZero] = isMd5 ? [Buffer.alloc(1), key.subarray(0, 1)] : [alternate, key];
  for (let length = key.length; length > 0; length >>= 1) parts.push(length & 1 ? forOne : forZero);
  let digest = hash(...parts);

  const keyPart = isMd5 ? key : repeated(hash(repeated(key, key.length ** 2)), key.length);
  const saltPart = isMd5 ? salt : repeated(hash(repeated(salt, salt.length * (16 + digest[0]!))), salt.length);
  for (let round = 0; round < rounds; round++) {
    digest = hash(
      round % 2 ? keyPart : digest,
      round % 3 ? saltPart : NOTHING,
      round % 7 ? keyPart : NOTHING,
      round % 2 ? digest : keyPart,
    );
  }
  return `$${{ md5: 1, sha256: 5, sha512: 6 }[algorithm]}$${isMd5 ? '' : prefix}${saltText}$${encodeDigest(digest, BYTE_ORDER[algorithm])}`;
}
