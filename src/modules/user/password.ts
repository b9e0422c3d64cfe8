// What `user.present` does to a user's entry in /etc/shadow.
import type { Context } from '../../contract/context.ts';
import { optionalSwitch, textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import type { Value } from '../../lang/values.ts';
import {
  AGES,
  checkHash,
  dayParam,
  hashPassword,
  setAges,
  setHash,
  setLocked,
  type Shadow,
} from '../shadow/entries.ts';

const off = p.bool.default(false);
const days = dayParam.optional();

export const passwordParams = {
  password: textOrNothing,
  hash_password: off,
  enforce_password: p.bool.default(true),
  empty_password: off,
  password_lock: optionalSwitch,
  date: days,
  mindays: days,
  maxdays: days,
  inactdays: days,
  warndays: days,
  expire: days,
};
type PasswordArgs = Args<typeof passwordParams>;

export const REDACTED = 'XXX-REDACTED-XXX';

export interface ShadowChanges {
  /** Empty for no password. */
  readonly hash: string | undefined;
  readonly isLocked: boolean | undefined;
  /** By the name of the argument. */
  readonly ages: ReadonlyMap<keyof typeof AGES, number>;
}

export function mentionsShadow(args: PasswordArgs): boolean {
  const settings = [args.password_lock, ...AGE_NAMES.map((age) => args[age])];
  return args.password !== '' || args.empty_password || settings.some((value) => value !== undefined);
}

const AGE_NAMES = Object.keys(AGES) as (keyof typeof AGES)[];

function wantedHash(args: PasswordArgs, current: string): string | undefined {
  if (args.empty_password) return '';
  const isUnset = /^!+$/.test(current);
  if (!args.password || !(args.enforce_password || isUnset)) return undefined;
  return args.hash_password ? hashPassword(args.password, current.replace(/^!/, '')) : checkHash(args.password);
}

export function shadowChanges(args: PasswordArgs, shadow: Shadow): ShadowChanges {
  const { password_lock: lock } = args;
  const wanted = wantedHash(args, shadow.passwd);
  // A lock that is asked for is no reason to set the password again.
  const isRight = wanted === shadow.passwd || (lock === true && `!${wanted}` === shadow.passwd);
  const hash = isRight ? undefined : wanted;
  const afterwards = hash ?? shadow.passwd;
  // Unlocking an account that has no password would let anyone in.
  const togglesLock = lock !== undefined && lock !== afterwards.startsWith('!') && !/^!+$/.test(afterwards);
  const ages = AGE_NAMES.flatMap((age) => {
    const value = args[age];
    const isLeftOut = value === undefined || (age === 'expire' && value === 0);
    // Setting a password moves the date of the last change.
    const isSame = value === shadow[AGES[age].field] && !(age === 'date' && hash !== undefined);
    return isLeftOut || isSame ? [] : [[age, value] as const];
  });
  return { hash, isLocked: togglesLock ? lock : undefined, ages: new Map(ages) };
}

export function describeShadowChanges({ hash, isLocked, ages }: ShadowChanges): [string, Value][] {
  return [
    ...(hash === undefined ? [] : [['password', hash && REDACTED] satisfies [string, Value]]),
    ...(isLocked === undefined ? [] : [['password_lock', isLocked] satisfies [string, Value]]),
    ...ages,
  ];
}

export async function applyShadowChanges(context: Context, name: string, changes: ShadowChanges): Promise<void> {
  if (changes.hash !== undefined) await setHash(context, { name }, changes.hash);
  if (changes.isLocked !== undefined) await setLocked(context, { name }, changes.isLocked);
  if (changes.ages.size > 0) await setAges(context, { name }, changes.ages);
}
