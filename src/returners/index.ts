// The returners by name. Each loads on first use.
import { p } from '../contract/params.ts';
import { didYouMean } from '../lang/suggest.ts';
import { BrineError } from '../system/failure.ts';
import type { Item, Options, Returner } from './returner.ts';

const RETURNERS = new Map<string, () => Promise<Returner>>([
  ['rawfile_json', () => import('./file.ts')],
  ['redis', () => import('./redis.ts')],
  ['smtp', () => import('./smtp.ts')],
  ['syslog', () => import('./syslog.ts')],
  ['webhook', () => import('./webhook.ts')],
]);

export function requireReturner(name: string): void {
  if (RETURNERS.has(name)) return;
  const hint = didYouMean(name, RETURNERS.keys()) || ` There are: ${[...RETURNERS.keys()].join(', ')}.`;
  throw new BrineError('unsupported', `there is no returner '${name}'.${hint}`);
}

export async function sendTo(name: string, item: Item, options: Options): Promise<void> {
  requireReturner(name);
  if (options.get('only_failures', p.bool.default(false)) && item.data.get('success') !== false) return;
  await (await RETURNERS.get(name)!()).send(item, options);
}
