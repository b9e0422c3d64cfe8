// Describes, adds and removes users.
import type { Context } from '../../contract/context.ts';
import { commaList, optionalSwitch, textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { type Dict, dict } from '../../lang/values.ts';
import type { User } from '../../system/accounts.ts';
import { BrineError, messageOf } from '../../system/failure.ts';
import { flag, valued } from '../../system/tools.ts';
import { groupNamed, groupNamesOf, idParam, runAccountTool, userNamed } from './database.ts';

export const GECOS_FIELDS = ['fullname', 'roomnumber', 'workphone', 'homephone', 'other'] as const;
type Gecos = Record<(typeof GECOS_FIELDS)[number], string>;
type GecosChanges = { readonly [Field in keyof Gecos]?: string | undefined };

export function readGecos(text: string): Gecos {
  const [fullname = '', roomnumber = '', workphone = '', homephone = '', ...other] = text.split(',');
  return { fullname, roomnumber, workphone, homephone, other: other.join(',') };
}

export function changedGecos(text: string, changes: GecosChanges): string {
  const misfit = GECOS_FIELDS.find((field) => (field === 'other' ? /[:\n]/ : /[,:\n]/).test(changes[field] ?? ''));
  if (misfit) throw new BrineError('argument.invalid', `'${misfit}' cannot hold a comma, a colon or a line break`);
  const current = readGecos(text);
  if (GECOS_FIELDS.every((field) => (changes[field] ?? current[field]) === current[field])) return text;
  return GECOS_FIELDS.map((field) => changes[field] ?? current[field])
    .join(',')
    .replace(/,+$/, '');
}

export function describeUser(user: User, root = ''): Dict {
  const { gid, home, name, password: passwd, shell, uid } = user;
  return dict({ gid, groups: groupNamesOf(user, root), home, name, passwd, shell, uid, ...readGecos(user.gecos) });
}

const text = p.text.optional();

export const newUserParams = {
  name: p.text,
  uid: idParam,
  gid: textOrNothing,
  groups: commaList.optional(),
  home: textOrNothing,
  shell: textOrNothing,
  unique: p.bool.default(true),
  system: p.bool.default(false),
  fullname: text,
  roomnumber: text,
  workphone: text,
  homephone: text,
  other: text,
  createhome: p.bool.default(true),
  loginclass: p.notNeeded,
  nologinit: p.bool.default(false),
  usergroup: optionalSwitch,
};

export async function addUser(context: Context, args: Args<typeof newUserParams>, root = ''): Promise<void> {
  const { name, groups = [], usergroup } = args;
  // useradd refuses to make the user's own group if that is there already.
  const joinsOwnGroup = (usergroup === true || groups.includes(name)) && groupNamed(name, root) !== undefined;
  const gid = args.gid || (joinsOwnGroup ? name : '');
  const isOnlyPrimary = groups.length === 1 && groups[0] === gid;
  const options = [
    ...valued('--uid', args.uid),
    ...flag('--non-unique', !args.unique && args.uid !== null),
    ...valued('--gid', gid),
    ...flag('--user-group', usergroup === true && !gid),
    ...flag('--no-user-group', usergroup === false),
    ...valued('--groups', isOnlyPrimary ? '' : groups.join(',')),
    ...valued('--home-dir', args.home),
    ...valued('--shell', args.shell),
    ...valued('--comment', changedGecos('', args)),
    ...flag('--system', args.system),
    ...flag('--no-log-init', args.nologinit),
    args.createhome ? '--create-home' : '--no-create-home',
  ];
  await runAccountTool(context, { program: 'useradd', options, name, root });
}

export function modifyUser(context: Context, name: string, options: readonly string[], root = ''): Promise<void> {
  return runAccountTool(context, { program: 'usermod', options, name, root });
}

export async function deleteUser(
  context: Context,
  { name, remove, force, root = '' }: { name: string; remove: boolean; force: boolean; root?: string },
): Promise<void> {
  const options = [...flag('--remove', remove), ...flag('--force', force)];
  try {
    await runAccountTool(context, { program: 'userdel', options, name, root });
  } catch (error) {
    // Some releases of userdel fail for a mail spool that was never made.
    const isOnlySpool =
      /mail spool|\/mail\//.test(messageOf(error)) && !/not removing|error removing/.test(messageOf(error));
    if (!isOnlySpool || userNamed(name, root)) throw error;
  }
}
