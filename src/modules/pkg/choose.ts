// Picks the package manager that goes with the host's package database.
import type { Context } from '../../contract/context.ts';
import { BrineError } from '../../system/failure.ts';
import { Apk } from './apk.ts';
import { Apt } from './apt.ts';
import { databaseOf, DATABASES } from './databases.ts';
import { Dnf } from './dnf.ts';
import type { ManagerOptions, PackageManager } from './manager.ts';

export function packageManager(context: Context, options: ManagerOptions = {}): PackageManager {
  const database = databaseOf(context);
  const chosen = { ...options, fromrepo: options.fromrepo || options.repo || '' };
  if (database === DATABASES.dpkg) return new Apt(context, chosen);
  if (database === DATABASES.apk) return new Apk(context, chosen);
  if (database === DATABASES.rpm && context.grains.get('os_family') !== 'Suse') return new Dnf(context, chosen);
  throw new BrineError('unsupported', 'packages can be managed with apt, dnf, yum and apk, and this host uses none');
}

export function requireApt(context: Context): Apt {
  const manager = packageManager(context);
  if (manager instanceof Apt) return manager;
  throw new BrineError('unsupported', 'this needs apt, which this host does not use');
}
