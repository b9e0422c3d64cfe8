// Reads and changes the entries of /etc/shadow.
import { randomInt } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { p, Param } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { BrineError } from '../../system/failure.ts';
import { queryProgram } from '../../system/programs.ts';
import { CRYPT_ALPHABET, type CryptAlgorithm, cryptPassword } from '../random/crypt.ts';
import { runAccountTool } from '../user/database.ts';

/** Each argument of `user.present`, with its field in `shadow.info` and its option of `chage`. */
export const AGES = {
  date: { field: 'lstchg', option: '--lastday' },
  mindays: { field: 'min', option: '--mindays' },
  maxdays: { field: 'max', option: '--maxdays' },
  warndays: { field: 'warn', option: '--warndays' },
  inactdays: { field: 'inact', option: '--inactive' },
  expire: { field: 'expire', option: '--expiredate' },
} as const;
type Age = keyof typeof AGES;

/** A number that is not set is -1. */
export type Shadow = { readonly name: string; readonly passwd: string } & Record<(typeof AGES)[Age]['field'], number>;

interface Account {
  readonly name: string;
  readonly root?: string;
}

const DAY_MS = 86_400_000;

export const dayParam = new Param('a number of days, or a date as YYYY-MM-DD', (value) => {
  const date = /^\d{4}-\d\d-\d\d$/.test(str(value)) ? Date.parse(str(value)) : NaN;
  return Number.isNaN(date) ? p.int.read(value) : date / DAY_MS;
});

function parseEntry(line: string): Shadow {
  const [name = '', passwd = '', ...numbers] = line.split(':');
  const [lstchg = -1, min = -1, max = -1, warn = -1, inact = -1, expire = -1] = numbers.map((each) =>
    Number(each || -1),
  );
  return { name, passwd, lstchg, min, max, warn, inact, expire };
}

export const NO_SHADOW = parseEntry(':!');

export function allShadows(root = ''): Shadow[] {
  const path = join(root || '/', 'etc/shadow');
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean).map(parseEntry) : [];
}

export function findShadow(name: string, root = ''): Shadow | undefined {
  const local = allShadows(root).find((entry) => entry.name === name);
  const remote = local || root || !name ? undefined : queryProgram(['getent', 'shadow', '--', name]);
  return remote ? parseEntry(remote.trim()) : local;
}

export function checkHash(hash: string): string {
  if (/[:\n\0]/.test(hash))
    throw new BrineError('argument.invalid', 'a password hash cannot hold a colon or a line break');
  return hash;
}

export function newSalt(): string {
  return Array.from({ length: 16 }, () => CRYPT_ALPHABET[randomInt(CRYPT_ALPHABET.length)]).join('');
}

const SCHEMES: Record<string, CryptAlgorithm> = { 1: 'md5', 5: 'sha256', 6: 'sha512' };

/** Gives `current` itself if that is a hash of this password. */
export function hashPassword(password: string, current: string): string {
  const [, scheme = '', setting = ''] = /^\$([156])\$((?:rounds=[1-9]\d{3,6}\$)?[\w./]*)\$/.exec(current) ?? [];
  const isSame = SCHEMES[scheme] && cryptPassword(SCHEMES[scheme], password, setting) === current;
  return isSame ? current : cryptPassword('sha512', password, newSalt());
}

/** On standard input, since any user can read a command line. Empty text means no password. */
export function setHash(context: Context, { name, root }: Account, hash: string): Promise<void> {
  if (hash === '') return runAccountTool(context, { program: 'passwd', options: ['--delete'], name, root });
  const input = `${name}:${checkHash(hash)}\n`;
  return runAccountTool(context, { program: 'chpasswd', options: ['--encrypted'], root, input });
}

export function setLocked(context: Context, { name, root }: Account, isLocked: boolean): Promise<void> {
  return runAccountTool(context, { program: 'usermod', options: [isLocked ? '--lock' : '--unlock'], name, root });
}

export function setAges(context: Context, { name, root }: Account, ages: ReadonlyMap<Age, number>): Promise<void> {
  const options = Array.from(ages, ([age, days]) => `${AGES[age].option}=${days}`);
  return runAccountTool(context, { program: 'chage', options, name, root });
}
