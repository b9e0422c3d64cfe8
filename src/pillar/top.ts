import type { Context } from '../contract/context.ts';
import { asList, Dict } from '../lang/values.ts';
import { selectPillarSls } from './tree.ts';

/** The SLS names that the top files give this minion, by environment. */
export async function pillarTop(context: Context): Promise<Dict> {
  const top = new Dict();
  for (const { saltenv, name } of await selectPillarSls(context, await context.files.environments(), undefined)) {
    top.set(saltenv, [...asList(top.get(saltenv)), name]);
  }
  return top;
}
