// The `pillar=` and `pillar_enc=` arguments of pillar and state functions.
import type { Context } from '../../contract/context.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { decryptWith } from '../../render/gpg.ts';
import { BrineError } from '../../system/failure.ts';

/** A copy in which `\n` is a line break, which is how a PGP message fits on a command line. */
function withLineBreaks(value: Value): Value {
  if (typeof value === 'string') return value.replaceAll('\\n', '\n');
  if (value instanceof Dict) return new Dict(Array.from(value, ([key, item]) => [key, withLineBreaks(item)]));
  return Array.isArray(value) ? value.map(withLineBreaks) : value;
}

export async function readPillarOverride(
  context: Context,
  given: Value,
  encoding: string | undefined,
): Promise<Dict | undefined> {
  if (given === null) return undefined;
  let override = encoding === undefined ? given : await decryptWith(context, encoding, withLineBreaks(given));
  if (encoding !== undefined && typeof override === 'string') override = loadYaml(plainSource(override, '<pillar>'));
  if (!(override instanceof Dict))
    throw new BrineError('argument.invalid', `'pillar' must be a dict, such as pillar='{"port": 81}'`);
  return override.size > 0 ? override : undefined;
}
