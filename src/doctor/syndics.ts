// Checks a master's link to its upper master, and the syndics below it, as the running daemon knows them.
import type { Control } from '../client/control-api.ts';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { asList, Dict, type Value } from '../lang/values.ts';
import { decodeDict, encodeValue } from '../link/codec.ts';
import { saw, type Walk, within } from './walk.ts';

const REPLY_MS = 10_000;
const UPPER_ADVICE =
  "Check 'syndic_master' and 'syndic_master_port'. The upper master needs 'order_masters: True', and must accept this syndic's key.";

const asDict = (value: Value | undefined) => (value instanceof Dict ? value : new Dict());
const field = (fields: Dict, name: string) => str(fields.get(name) ?? null);

export async function checkHierarchy(walk: Walk, { opts }: Config, daemon: Control | undefined): Promise<void> {
  const isSyndic = setting(opts, 'syndic_master').some(Boolean);
  if (!daemon || !(isSyndic || setting(opts, 'order_masters'))) return;
  const overview = await walk.check('hierarchy', "Read the master's log.", async () => {
    const call = daemon('runner.call', { fun: 'manage.syndics', arg: encodeValue([]), user: 'brine-doctor' });
    const value = decodeDict((await within(REPLY_MS, call)).value);
    return { value, detail: `syndics below this master: ${asDict(value.get('syndics')).size}` };
  });
  for (const [id, details] of asDict(overview.get('syndics'))) await checkSyndic(walk, str(id), asDict(details));
  if (!isSyndic) return;
  await walk.check('upper master', UPPER_ADVICE, () => {
    const link = asDict(overview.get('upper_master'));
    if (link.size === 0) return saw('the running master has none', "Restart it to have it read 'syndic_master'.");
    if (link.get('connected') !== true) throw new Error(`not connected: ${field(link, 'reason')}`);
    return saw(`connected to ${asList(link.get('addresses')).map(str).join(', ')} as ${field(link, 'syndic_id')}`);
  });
}

async function checkSyndic(walk: Walk, id: string, syndic: Dict): Promise<void> {
  const name = `${id} (minions: ${field(syndic, 'minions')})`;
  await walk.check('syndic', '', () =>
    syndic.get('connected') === true
      ? saw(`${name} is connected from ${field(syndic, 'address')}`)
      : saw(`${name} is not connected: ${field(syndic, 'reason')}`, 'Run brine-doctor on that master.'),
  );
  for (const reason of asDict(syndic.get('conflicts')).values())
    await walk.check('syndic', '', () => saw(str(reason), 'Give one of the two another id, or delete its key.'));
}
