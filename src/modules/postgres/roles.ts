// The SQL that makes a role.
import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { type Args, p } from '../../contract/params.ts';
import { hexDigest } from '../../lang/digests.ts';
import { str } from '../../lang/repr.ts';
import type { Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { quoteName, quoteText } from './psql.ts';

const SCRAM_ROUNDS = 4096;

export const roleParams = {
  createdb: p.bool.default(false),
  createroles: p.bool.default(false),
  inherit: p.value.default(null),
  login: p.value.default(null),
  connlimit: p.int.optional(),
  encrypted: p.value.default(null),
  superuser: p.bool.default(false),
  replication: p.bool.default(false),
  rolepassword: p.value.default(null),
  valid_until: p.text.optional(),
  groups: p.textList.default([]),
};

/** Hashed here, so that the password cannot reach the server's log. */
function hashPassword(role: string, password: string, method: Value): string {
  if (/^(md5[0-9a-f]{32}$|SCRAM-SHA-256\$)/.test(password)) return password;
  if (method === null || method === true || method === 'md5') return `md5${hexDigest('md5', password + role)}`;
  if (method !== 'scram-sha-256')
    throw new BrineError('argument.invalid', "'encrypted' must be True, 'md5' or 'scram-sha-256'");
  // The verifier of RFC 5802, in PostgreSQL's notation.
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password.normalize('NFKC'), salt, SCRAM_ROUNDS, 32, 'sha256');
  const keyFor = (side: string) => createHmac('sha256', salted).update(`${side} Key`).digest();
  const storedKey = createHash('sha256').update(keyFor('Client')).digest('base64');
  return `SCRAM-SHA-256$${SCRAM_ROUNDS}:${salt.toString('base64')}$${storedKey}:${keyFor('Server').toString('base64')}`;
}

export function createUserSql(name: string, role: Args<typeof roleParams>): string {
  const switches = Object.entries({
    CREATEDB: role.createdb,
    CREATEROLE: role.createroles,
    INHERIT: p.bool.read(role.inherit ?? true),
    LOGIN: p.bool.read(role.login ?? true),
    SUPERUSER: role.superuser,
    REPLICATION: role.replication,
  });
  const password = typeof role.rolepassword === 'boolean' ? '' : str(role.rolepassword ?? '');
  const groups = role.groups.flatMap((each) => each.split(',')).filter(Boolean);
  const clauses = [
    ...switches.map(([word, isOn]) => (isOn ? word : `NO${word}`)),
    role.connlimit && `CONNECTION LIMIT ${role.connlimit}`,
    password && `PASSWORD ${quoteText(hashPassword(name, password, role.encrypted))}`,
    role.valid_until && `VALID UNTIL ${quoteText(role.valid_until)}`,
    groups.length > 0 && `IN ROLE ${groups.map(quoteName).join(', ')}`,
  ];
  return `CREATE ROLE ${quoteName(name)} ${clauses.filter(Boolean).join(' ')};`;
}
