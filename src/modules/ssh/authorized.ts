// Reads and edits a user's authorized_keys.
import { resolve } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import type { User } from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';
import { describeSource, parseSource, requireSource } from '../cp/sources.ts';
import { requireUser, userNamed } from '../user/database.ts';
import { KeyFile } from './key-file.ts';
import { type AuthorizedKey, formatAuthorizedKey, isKeyData, parseAuthorizedKey } from './keys.ts';

export const configParam = p.text.default('.ssh/authorized_keys');
export const hashTypeParam = textOrNothing;

export interface KeyPlace {
  readonly user: string;
  readonly config: string;
}

export type KeyStatus = 'add' | 'update' | 'exists';

/** With the tokens of sshd's AuthorizedKeysFile. */
function fileOf(user: User, config: string): KeyFile {
  const tokens: Record<string, string> = { '%%': '%', '%u': user.name, '%U': String(user.uid), '%h': user.home };
  const path = config.replace(/%.?/g, (token) => {
    if (tokens[token] === undefined)
      throw new BrineError('argument.invalid', `'config' has the unknown token ${token}`);
    return tokens[token];
  });
  return new KeyFile(resolve(user.home || '/', path), user);
}

function keysIn(lines: readonly string[]): AuthorizedKey[] {
  return lines.flatMap((line) => parseAuthorizedKey(line) ?? []).filter(({ key }) => isKeyData(key));
}

/** Undefined if there is no such user or file. */
export function authorizedKeys({ user, config }: KeyPlace): AuthorizedKey[] | undefined {
  const account = userNamed(user);
  const file = account && fileOf(account, config);
  return file?.exists ? keysIn(file.lines()) : undefined;
}

export async function keysFromSource(context: Context, address: string, saltenv = context.saltenv) {
  const source = parseSource(address, saltenv);
  const keys = keysIn((await (await requireSource(context, source)).read()).toString().split('\n'));
  if (keys.length === 0) throw new BrineError('argument.invalid', `${describeSource(source)} holds no public keys`);
  return keys;
}

export function statusOf(wanted: AuthorizedKey, present: readonly AuthorizedKey[] = []): KeyStatus {
  const line = formatAuthorizedKey(wanted);
  const same = present.filter(({ key }) => key === wanted.key);
  if (same.length === 0) return 'add';
  return same.some((each) => formatAuthorizedKey(each) !== line) ? 'update' : 'exists';
}

/** In one write. Every other line stays as it is. */
export function editKeys({ user, config }: KeyPlace, put: readonly AuthorizedKey[], remove: readonly string[]): void {
  const file = fileOf(requireUser(user), config);
  const wanted = new Map(put.map((each) => [each.key, formatAuthorizedKey(each)]));
  const written = new Set<string>();
  const kept = file.lines().flatMap((line) => {
    const key = parseAuthorizedKey(line)?.key ?? '';
    if (remove.includes(key) || written.has(key)) return [];
    if (wanted.has(key)) written.add(key);
    return wanted.get(key) ?? line;
  });
  file.write([...kept, ...[...wanted].flatMap(([key, line]) => (written.has(key) ? [] : line))]);
}
