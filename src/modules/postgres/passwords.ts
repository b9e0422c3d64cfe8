// The two forms in which PostgreSQL keeps a password. It is hashed here, so that it cannot reach the server's log.
import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { Param } from '../../contract/params.ts';
import { hexDigest } from '../../lang/digests.ts';

export type Method = 'md5' | 'scram-sha-256';

export const methodParam = new Param<Method>("True, 'md5' or 'scram-sha-256'", (value) =>
  value === true || value === 'md5' ? 'md5' : value === 'scram-sha-256' ? value : undefined,
).optional();

const SCRAM_ROUNDS = 4096;
const isHashed = (password: string) => /^(md5[0-9a-f]{32}$|SCRAM-SHA-256\$)/.test(password);

/** The verifier of RFC 5802, in PostgreSQL's notation. */
function scramVerifier(password: string, salt: Buffer, rounds: number): string {
  const salted = pbkdf2Sync(password.normalize('NFKC'), salt, rounds, 32, 'sha256');
  const keyFor = (side: string) => createHmac('sha256', salted).update(`${side} Key`).digest();
  const storedKey = createHash('sha256').update(keyFor('Client')).digest('base64');
  return `SCRAM-SHA-256$${rounds}:${salt.toString('base64')}$${storedKey}:${keyFor('Server').toString('base64')}`;
}

export function hashPassword(role: string, password: string, method: Method): string {
  if (isHashed(password)) return password;
  return method === 'md5'
    ? `md5${hexDigest('md5', password + role)}`
    : scramVerifier(password, randomBytes(16), SCRAM_ROUNDS);
}

/** Without a method, either form will do. */
export function isStoredPassword(role: string, password: string, stored: string, method: Method | undefined): boolean {
  if (isHashed(password)) return password === stored;
  const [, rounds, salt] = /^SCRAM-SHA-256\$(\d+):([^$]+)\$/.exec(stored) ?? [];
  if (!salt) return method !== 'scram-sha-256' && stored === hashPassword(role, password, 'md5');
  return method !== 'md5' && stored === scramVerifier(password, Buffer.from(salt, 'base64'), Number(rounds));
}
