// The keys that may log in as a user.
import {
  defineState,
  type Outcome,
  type Plan,
  type StateContext,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import {
  authorizedKeys,
  configParam,
  editKeys,
  hashTypeParam,
  keysFromSource,
  type KeyStatus,
  statusOf,
} from '../ssh/authorized.ts';
import { type AuthorizedKey, fullKeyType, parseAuthorizedKey } from '../ssh/keys.ts';

const params = {
  name: p.text,
  user: p.text,
  enc: p.text.default('ssh-rsa'),
  comment: textOrNothing,
  source: textOrNothing,
  options: p.textList.default([]),
  config: configParam,
  fingerprint_hash_type: hashTypeParam,
};
type KeyArgs = Args<typeof params>;

/** Keys under the name that reports them in the changes. */
type Named = readonly [name: string, keys: readonly AuthorizedKey[]];

/** What the key's own line says comes before the state's arguments. */
function completed(key: AuthorizedKey, { options }: KeyArgs): AuthorizedKey {
  return key.options.length > 0 ? key : { ...key, options };
}

/** A whole line, the key's data, or that with a comment. */
function keyFromText(text: string, args: KeyArgs): Named {
  const [data = '', comment = ''] = text.trim().split(/\s+(.*)/s);
  const key = parseAuthorizedKey(text) ?? { options: [], enc: fullKeyType(args.enc), key: data, comment };
  return [key.key, [completed({ ...key, comment: key.comment || args.comment }, args)]];
}

async function keysOf(context: StateContext, args: KeyArgs): Promise<Named> {
  if (!args.source) return keyFromText(args.name, args);
  return [args.name, (await keysFromSource(context, args.source)).map((key) => completed(key, args))];
}

function additions(named: readonly Named[], present: readonly AuthorizedKey[]): [string, string][] {
  return named.flatMap(([name, keys]) => {
    const has = (status: KeyStatus) => keys.some((key) => statusOf(key, present) === status);
    return has('update') ? [[name, 'Updated']] : has('add') ? [[name, 'New']] : [];
  });
}

function planEdit(
  args: KeyArgs,
  changes: readonly [string, string][],
  put: readonly AuthorizedKey[],
  remove: readonly string[],
): Outcome | Plan {
  if (changes.length === 0) return succeeded(`The authorized keys of ${args.user} are up to date`);
  const list = changes.map(([name, what]) => `${what}: ${name}`).join('\n');
  return {
    comment: `The authorized keys of ${args.user} would be changed\n${list}`,
    changes: new Dict(),
    apply() {
      editKeys(args, put, remove);
      return succeeded(`Changed the authorized keys of ${args.user}`, new Dict(changes));
    },
  };
}

export const states: StateDeclaration[] = [
  defineState({
    name: 'ssh_auth.present',
    doc: 'Authorizes a key, given as its data or as a whole line, or all the keys in source.',
    example:
      'AAAAC3NzaC1lZDI1NTE5:\n  ssh_auth.present:\n    - user: deploy\n    - enc: ed25519\n    - comment: ann@laptop',
    params,
    async plan(context, args) {
      const named = await keysOf(context, args);
      return planEdit(args, additions([named], authorizedKeys(args) ?? []), named[1], []);
    },
  }),
  defineState({
    name: 'ssh_auth.absent',
    doc: 'Removes an authorized key, or all the keys in source.',
    example: 'AAAAC3NzaC1lZDI1NTE5:\n  ssh_auth.absent:\n    - user: deploy',
    params,
    async plan(context, args) {
      const [name, keys] = await keysOf(context, args);
      const unwanted = keys.map(({ key }) => key);
      const isPresent = authorizedKeys(args)?.some(({ key }) => unwanted.includes(key));
      return planEdit(args, isPresent ? [[name, 'Removed']] : [], [], unwanted);
    },
  }),
  defineState({
    name: 'ssh_auth.manage',
    doc: 'Authorizes these keys, and those in source, and no others.',
    example:
      'deploy-keys:\n  ssh_auth.manage:\n    - user: deploy\n    - ssh_keys:\n      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 ann',
    params: { ...params, ssh_keys: p.textList },
    async plan(context, args) {
      const named = args.ssh_keys.map((text) => keyFromText(text, args));
      if (args.source) named.push(await keysOf(context, args));
      const wanted = named.flatMap(([, keys]) => keys);
      const present = authorizedKeys(args) ?? [];
      const surplus = present.map(({ key }) => key).filter((key) => !wanted.some((each) => each.key === key));
      const removals = surplus.map((key): [string, string] => [key, 'Key removed']);
      return planEdit(args, [...removals, ...additions(named, present)], wanted, surplus);
    },
  }),
];

export const notes = [
  "A key is known by its data. Other lines of the file are left alone, and the file is replaced atomically. `config` takes sshd's `%u`, `%U`, `%h` and `%%`.",
  "A symbolic link that a user has made is followed only to that user's own file or directory.",
  'Unlike Salt: a change to any key of `source` is reported, and comments of several words are kept whole.',
];
