// Which masters are above this one, so that none of them is taken as a syndic below it.
import * as z from 'zod/mini';
import type { Config } from '../../config/load.ts';
import { setting } from '../../config/settings.ts';
import { publicKeyOf } from '../../link/identity.ts';
import { readFact, setFact } from '../../store/facts.ts';
import type { Db } from '../../store/schema.ts';
import type { Transaction } from '../../store/store.ts';
import type { Services } from '../services.ts';

export const LOOP = "it would close a loop: this master relays to it. Correct 'syndic_master' on one of the masters";

const storedSchema = z.object({ upper: z.string(), ancestors: z.array(z.string()) });

const upperOf = ({ opts }: Config) =>
  `${setting(opts, 'syndic_master').join(' ')} ${setting(opts, 'syndic_master_port')}`;

/** The fingerprints of this master and of those above it. What was learnt under another `syndic_master` does not count. */
export async function lineageOf({ config, identity }: Services, db: Db): Promise<string[]> {
  const text = await readFact(db, 'syndic_ancestors');
  const stored = text === undefined ? undefined : storedSchema.parse(JSON.parse(text));
  const above = stored?.upper === upperOf(config) ? stored.ancestors : [];
  return [...new Set([publicKeyOf(identity).fingerprint, ...above])];
}

export function storeAncestors(transaction: Transaction, config: Config, ancestors: readonly string[]): Promise<void> {
  return setFact(transaction, 'syndic_ancestors', JSON.stringify({ upper: upperOf(config), ancestors }));
}
