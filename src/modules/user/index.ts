export { functions } from './functions.ts';
export { states } from './states.ts';

export const notes = [
  'Accounts are changed with `useradd`, `usermod`, `userdel`, `chpasswd` and `chage`. On Alpine, install the ' +
    '`shadow` package first.',
  '`password` is a hash, unless `hash_password` is set. It never appears in a command line or in the changes. ' +
    '`groups` is the whole list, unless `remove_groups` is False.',
  'Unlike Salt: `password_lock` works for a new user and together with `password`, and never unlocks an account ' +
    'that has no password; and `test=True` allows for a group that another state or a package may create.',
];
