// The minion's id: the setting, else the one that Salt or Brine chose before, else the host's name.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { collectCoreGrains } from '../modules/grains/core/index.ts';
import { writeAtomically } from '../system/atomic.ts';

/** The daemon passes `remember`, so that renaming the host later does not change who it is. */
export async function minionId({ opts, folders }: Config, { remember = false } = {}): Promise<string> {
  const domain = setting(opts, 'append_domain');
  const qualified = (id: string) => (domain && !id.endsWith(`.${domain}`) ? `${id}.${domain}` : id);
  const given = setting(opts, 'id');
  if (given) return given;

  const isCached = setting(opts, 'minion_id_caching');
  const ownFile = join(folders.data, 'minion_id');
  for (const file of isCached ? [join(folders.config, 'minion_id'), ownFile] : []) {
    const id = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
    if (id) return qualified(id);
  }

  let id = str(collectCoreGrains({ id: hostname(), opts }).get('fqdn') ?? hostname());
  if (setting(opts, 'minion_id_lowercase')) id = id.toLowerCase();
  const removed = setting(opts, 'minion_id_remove_domain');
  if (removed === true) id = id.split('.', 1)[0]!;
  if (typeof removed === 'string' && id.toLowerCase().endsWith(`.${removed.toLowerCase()}`)) {
    id = id.slice(0, -removed.length - 1);
  }
  if (isCached && remember) {
    mkdirSync(folders.data, { recursive: true, mode: 0o700 });
    writeAtomically(ownFile, id);
  }
  return qualified(id);
}
