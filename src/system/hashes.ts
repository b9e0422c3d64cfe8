// Hashes of files, by Python's names for the algorithms.
import { createHash, getHashes, type Hash } from 'node:crypto';
import { readChunks } from './atomic.ts';
import { BrineError } from './failure.ts';

function startHash(algorithm: string): Hash {
  const name = algorithm
    .replace('_', '-')
    .replace(/^blake2b$/, 'blake2b512')
    .replace(/^blake2s$/, 'blake2s256');
  if (name !== 'sha256' && !getHashes().includes(name))
    throw new BrineError('argument.invalid', `'${algorithm}' is not a kind of hash`);
  return createHash(name);
}

export function hashBytes(bytes: Uint8Array, algorithm = 'sha256'): string {
  return startHash(algorithm).update(bytes).digest('hex');
}

export function hashFile(path: string, algorithm = 'sha256'): string {
  const hash = startHash(algorithm);
  for (const chunk of readChunks(path)) hash.update(chunk);
  return hash.digest('hex');
}
