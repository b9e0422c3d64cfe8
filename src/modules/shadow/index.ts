// Passwords and their ages.
import { worked } from '../../contract/attempt.ts';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { cryptPassword } from '../random/crypt.ts';
import { requireUser, rootParam as root } from '../user/database.ts';
import { AGES, allShadows, dayParam, findShadow, newSalt, NO_SHADOW, setAges, setHash, setLocked } from './entries.ts';

const name = p.text;
type Account = { name: string; root: string };

function change(context: Context, account: Account, work: () => Promise<void>): Promise<boolean> {
  return worked(context, () => {
    requireUser(account.name, account.root);
    return work();
  });
}

function lock(context: Context, account: Account, isLocked: boolean): Promise<boolean> {
  return change(context, account, async () => {
    const { passwd } = findShadow(account.name, account.root) ?? NO_SHADOW;
    if (!isLocked && passwd === '!')
      throw new BrineError('account.conflict', `${account.name} has no password, so unlocking would let anyone in`);
    if (passwd.startsWith('!') !== isLocked) await setLocked(context, account, isLocked);
  });
}

function ageSetter<Age extends keyof typeof AGES>(age: Age, example: string, what: string): FunctionDeclaration {
  return brief(
    `shadow.set_${age} ann ${example}`,
    `Sets ${what}.`,
    { name, [age]: dayParam, root } as { name: typeof name; root: typeof root },
    (context, args) => {
      const days = (args as Account & Record<Age, number>)[age];
      return change(context, args, () => setAges(context, args, new Map([[age, days]])));
    },
  );
}

export const functions: FunctionDeclaration[] = [
  brief(
    'shadow.info root',
    "A user's password hash and its ages; all empty for an unknown user.",
    { name, root },
    (_, args) => {
      const entry = findShadow(args.name, args.root);
      return entry ? dict(entry) : new Dict(Object.keys(NO_SHADOW).map((field) => [field, '']));
    },
  ),
  brief('shadow.list_users', 'The users that have an entry.', { root }, (_, args) =>
    allShadows(args.root)
      .map((entry) => entry.name)
      .sort(),
  ),
  brief('shadow.default_hash', 'What stands for a password that was never set.', {}, () => NO_SHADOW.passwd),
  brief(
    'shadow.gen_password secret',
    'The hash of a password, with a random salt unless one is given.',
    {
      password: p.text,
      crypt_salt: p.text.optional(),
      algorithm: p.oneOf('sha512', 'sha256', 'md5').default('sha512'),
    },
    (_, args) => cryptPassword(args.algorithm, args.password, args.crypt_salt ?? newSalt()),
  ),
  brief(
    "shadow.set_password ann '$6$salt$hash'",
    "Sets a user's password hash.",
    { name, password: p.text, use_usermod: p.notNeeded, root },
    (context, args) => change(context, args, () => setHash(context, args, args.password)),
  ),
  brief('shadow.del_password ann', "Empties a user's password.", { name, root }, (context, args) =>
    change(context, args, () => setHash(context, args, '')),
  ),
  brief('shadow.lock_password ann', "Locks a user's password.", { name, root }, (context, args) =>
    lock(context, args, true),
  ),
  brief('shadow.unlock_password ann', "Unlocks a user's password.", { name, root }, (context, args) =>
    lock(context, args, false),
  ),
  ageSetter('date', '0', 'the day of the last password change, counted from 1970'),
  ageSetter('expire', '2030-01-01', 'the day on which the account expires; -1 is never'),
  ageSetter('mindays', '1', 'how many days must pass between password changes'),
  ageSetter('maxdays', '90', 'how many days a password lasts'),
  ageSetter('warndays', '14', 'how many days before the end of a password its user is warned'),
  ageSetter('inactdays', '30', 'how many days after the end of a password the account is locked'),
];
