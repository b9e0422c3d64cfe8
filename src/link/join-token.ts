// A join token as text: the master's fingerprint, by which a host knows the master, and a secret, by which it is known.
import { createHash, randomBytes } from 'node:crypto';
import { BrineError } from '../system/failure.ts';

export interface JoinToken {
  readonly fingerprint: string;
  readonly secret: string;
}

const TOKEN = /^brine1\.([\w-]{43})\.([\w-]{32})$/;

export function newJoinSecret(): string {
  return randomBytes(24).toString('base64url');
}

/** The secret is random and long, so a fast hash protects it as well as a slow one. */
export function hashOfSecret(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

export function formatJoinToken({ fingerprint, secret }: JoinToken): string {
  return `brine1.${Buffer.from(fingerprint.replaceAll(':', ''), 'hex').toString('base64url')}.${secret}`;
}

export function parseJoinToken(text: string): JoinToken {
  const [, key, secret] = TOKEN.exec(text.trim()) ?? [];
  if (key === undefined || secret === undefined) {
    const form = "83 characters that begin with 'brine1.', as 'brine-key --issue-token' prints them";
    throw new BrineError('argument.invalid', `this is not a join token, which is ${form}`);
  }
  return { fingerprint: Buffer.from(key, 'base64url').toString('hex').replace(/..\B/g, '$&:'), secret };
}
