// Hashes, signatures and Base64 of values, for filters and for the hashutil and random modules.
import { isUtf8 } from 'node:buffer';
import { createHash, createHmac, getHashes, timingSafeEqual } from 'node:crypto';
import { asBytes, valueError } from './python/arguments.ts';
import type { Value } from './values.ts';

/** From the name that Python's hashlib has for it. */
export function hashName(algorithm: string): string {
  const name = algorithm
    .replace('_', '-')
    .replace(/^blake2b$/, 'blake2b512')
    .replace(/^blake2s$/, 'blake2s256');
  if (name !== 'sha256' && !getHashes().includes(name)) throw valueError(`'${algorithm}' is not a kind of hash`);
  return name;
}

export function hexDigest(algorithm: string, value: Value): string {
  return createHash(hashName(algorithm)).update(asBytes(value)).digest('hex');
}

export function hmac(algorithm: string, message: Value, secret: Value, encoding: 'hex' | 'base64'): string {
  return createHmac(hashName(algorithm), asBytes(secret)).update(asBytes(message)).digest(encoding);
}

export function isSameSignature(signature: string, challenge: Value): boolean {
  const [expected, given] = [asBytes(signature), asBytes(challenge)];
  return expected.length === given.length && timingSafeEqual(expected, given);
}

/** As in Python, characters outside the alphabet are skipped and missing padding is an error. */
export function base64Bytes(value: Value): Buffer {
  const text = asBytes(value)
    .toString('latin1')
    .replace(/[^A-Za-z0-9+/=]/g, '');
  const digits = text.replaceAll('=', '').length;
  if (digits % 4 === 1 || text.length < Math.ceil(digits / 4) * 4) throw valueError('the Base64 text is incomplete');
  return Buffer.from(text, 'base64');
}

/** Text if it is UTF-8, else bytes. */
export function decodeBase64(value: Value): Value {
  const bytes = base64Bytes(value);
  return isUtf8(bytes) ? bytes.toString() : bytes;
}
