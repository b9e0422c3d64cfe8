// Hashes of files, by Python's names for the algorithms.
import { createHash, getHashes } from 'node:crypto';
import { readChunks } from './atomic.ts';
import { BrineError } from './failure.ts';

export function hashFile(path: string, algorithm = 'sha256'): string {
  const name = algorithm
    .replace('_', '-')
    .replace(/^blake2b$/, 'blake2b512')
    .replace(/^blake2s$/, 'blake2s256');
  if (name !== 'sha256' && !getHashes().includes(name))
    throw new BrineError('argument.invalid', `'${algorithm}' is not a kind of hash`);
  const hash = createHash(name);
  for (const chunk of readChunks(path)) hash.update(chunk);
  return hash.digest('hex');
}
