// External pillar from a tree's `_pillar`.
import type { Context } from '../../contract/context.ts';
import { Dict, typeName, type Value } from '../../lang/values.ts';
import { type Assembly, PlainPillarError } from '../assembly.ts';

/** False if the tree has no source of this name. */
export async function mergeOwnSource(
  context: Context,
  assembly: Assembly,
  name: string,
  options: Value,
): Promise<boolean> {
  const hooks = await context.registry.extensions?.hooks('pillar', name);
  if (!hooks) return false;
  if (!hooks.pillar) throw new PlainPillarError('its file has no ext_pillar function, or in JavaScript no pillar');
  const own = (await hooks.pillar(context, options)) ?? new Dict();
  if (!(own instanceof Dict)) throw new PlainPillarError(`it must return a dict, not a ${typeName(own)}`);
  assembly.merge(context.pillar, own);
  return true;
}
