// Hashes of files, by Python's names for the algorithms.
import { createHash, hash as digestOf } from 'node:crypto';
import { hashName } from '../lang/digests.ts';
import { readChunks } from './atomic.ts';

export function hashBytes(bytes: Uint8Array, algorithm = 'sha256'): string {
  return digestOf(hashName(algorithm), bytes);
}

export function hashFile(path: string, algorithm = 'sha256'): string {
  const hash = createHash(hashName(algorithm));
  for (const chunk of readChunks(path)) hash.update(chunk);
  return hash.digest('hex');
}
