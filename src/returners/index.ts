// The returners by name. Each loads on first use.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setting } from '../config/settings.ts';
import { p } from '../contract/params.ts';
import { findFiles, type Place } from '../extensions/folders.ts';
import { didYouMean } from '../lang/suggest.ts';
import { type Dict, isTruthy } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import type { Item, Options, Returner } from './returner.ts';

export const RETURNERS = new Map<string, () => Promise<Returner>>([
  ['rawfile_json', () => import('./file.ts')],
  ['redis', () => import('./redis.ts')],
  ['smtp', () => import('./smtp.ts')],
  ['syslog', () => import('./syslog.ts')],
  ['webhook', () => import('./webhook.ts')],
]);

/** Whether a master's tree may have some. Only a host that has synced them knows their names. */
export function mayHaveReturners(opts: Dict): boolean {
  const roots = [...setting(opts, 'file_roots').values()].flat();
  return isTruthy(opts.get('gitfs_remotes')) || roots.some((root) => existsSync(join(root, '_returners')));
}

export function isOwnReturner(place: Place, name: string): boolean {
  return findFiles(place, 'returners').some((file) => file.mayProvide(name, RETURNERS.has(name)));
}

/** With a place, its `_returners` count too. */
export function requireReturner(name: string, place?: Place): void {
  if (RETURNERS.has(name) || (place && isOwnReturner(place, name))) return;
  const hint = didYouMean(name, RETURNERS.keys()) || ` There are: ${[...RETURNERS.keys()].join(', ')}.`;
  throw new BrineError('unsupported', `there is no returner '${name}'.${hint}`);
}

export async function sendTo(name: string, item: Item, options: Options, own?: Returner): Promise<void> {
  if (!own) requireReturner(name);
  if (options.get('only_failures', p.bool.default(false)) && item.data.get('success') !== false) return;
  await (own ?? (await RETURNERS.get(name)!())).send(item, options);
}
