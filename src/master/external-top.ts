// `master_tops`: the SLS that a node classifier gives a minion, besides those of the top files.
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { asList, Dict } from '../lang/values.ts';
import { BrineError, messageOf } from '../system/failure.ts';

/** A classifier that fails stops the run: half of a host's states could undo the other half. */
export async function externalTop(opts: Dict, id: string): Promise<{ saltenv: string; names: string[] }[]> {
  const command = setting(opts, 'master_tops').get('ext_nodes');
  if (!command) return [];
  const { classify } = await import('../pillar/external/puppet.ts');
  const node = await classify(opts, str(command), id).catch((error: unknown) => {
    throw new BrineError('state.compile', `master_tops:ext_nodes failed: ${messageOf(error)}`);
  });
  const classes = node.get('classes');
  const names = (classes instanceof Dict ? [...classes.keys()] : asList(classes)).map(str);
  return [{ saltenv: str(node.get('environment') ?? 'base'), names }];
}
