// How the link to the upper master stands. It is in the store, so that any master of a cluster can say.
import * as z from 'zod/mini';
import { readFact, setFact } from '../../store/facts.ts';
import { liveMasters } from '../../store/masters.ts';
import type { Store, Transaction } from '../../store/store.ts';

const stateSchema = z.object({ id: z.string(), lease: z.string(), trouble: z.nullable(z.string()) });
export type UplinkState = z.output<typeof stateSchema>;

export function storeUplinkState(transaction: Transaction, state: UplinkState): Promise<void> {
  return setFact(transaction, 'syndic_uplink', JSON.stringify(state));
}

/** `trouble` is null while the master named by `through` is connected. */
export async function readUplinkState(store: Store) {
  const text = await readFact(store.db, 'syndic_uplink');
  const state = text === undefined ? undefined : stateSchema.parse(JSON.parse(text));
  const holder = (await liveMasters(store.db, store.now())).find(({ id }) => id === state?.lease);
  return {
    id: state?.id ?? null,
    through: holder?.name ?? null,
    trouble: state && holder ? state.trouble : 'no running master keeps the link',
  };
}
