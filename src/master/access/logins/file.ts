// Logins from a file of names and passwords: text, htpasswd or htdigest.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { str } from '../../../lang/repr.ts';
import { BrineError } from '../../../system/failure.ts';
import { type Backend, isSameSecret } from './backend.ts';

async function fitsHtpasswd(password: string, stored: string): Promise<boolean> {
  if (/^\$2[aby]\$/.test(stored)) return (await import('bcryptjs')).compare(password, stored);
  if (stored.startsWith('{SHA}'))
    return isSameSecret(createHash('sha1').update(password).digest('base64'), stored.slice(5));
  if (!/^\$(apr)?1\$/.test(stored))
    throw new BrineError(
      'unsupported',
      'an htpasswd entry must be bcrypt, MD5 or SHA-1; make it again with htpasswd -B',
    );
  const md5 = (await import('apache-md5')).default as unknown as (password: string, salt: string) => string;
  // The library hashes each character as one byte.
  return isSameSecret(md5(Buffer.from(password).toString('latin1'), stored), stored);
}

export const file: Backend = async ({ username, password, section }) => {
  const option = (name: string, fallback?: string) => {
    const value = section.get(`^${name}`) ?? fallback;
    if (value === undefined) throw new BrineError('config.invalid', `external_auth:file needs '^${name}'`);
    return str(value);
  };
  const hex = (algorithm: string, text: string) => createHash(algorithm).update(text).digest('hex');
  const [kind, content] = [option('filetype', 'text'), await readFile(option('filename'), 'utf8')];
  const rows = (separator: string) => content.split('\n').map((line) => line.trim().split(separator));

  if (kind === 'htpasswd') {
    const stored = rows(':').find(([name]) => name === username)?.[1];
    return stored && (await fitsHtpasswd(password, stored)) ? [] : undefined;
  }
  if (kind === 'htdigest') {
    const realm = option('realm');
    const stored = rows(':').find(([name, where]) => name === username && where === realm)?.[2];
    return stored && isSameSecret(hex('md5', `${username}:${realm}:${password}`), stored) ? [] : undefined;
  }
  if (kind !== 'text')
    throw new BrineError('config.invalid', `'^filetype' is text, htpasswd or htdigest, not '${kind}'`);
  const field = (name: string, fallback: string) => Number(option(`${name}_field`, fallback)) - 1;
  const row = rows(option('field_separator', ':')).find((fields) => fields[field('username', '1')] === username);
  const [stored, algorithm] = [row?.[field('password', '2')], option('hashtype', 'plaintext')];
  return stored && isSameSecret(algorithm === 'plaintext' ? password : hex(algorithm, password), stored)
    ? []
    : undefined;
};
