import { expect, test } from 'vitest';
import { generateIdentity } from '../../src/link/identity.ts';
import { greet } from '../helpers/bare-link.ts';
import { startFleet } from '../helpers/fleet.ts';

test('max_minions counts each connected daemon once, whatever else comes and goes under its id', async (t) => {
  const { master } = await startFleet(t, { ids: [], master: { max_minions: 1 } });
  const [one, two] = [await generateIdentity(), await generateIdentity()];
  const first = (greeting) => greet(t, master, { id: 'one', role: 'minion', ...greeting }, { identity: one });
  const second = async () => (await greet(t, master, { id: 'two', role: 'minion' }, { identity: two })).refusal;
  const instance = 'the same run';

  expect((await first({ instance })).refusal).toBeUndefined();
  const again = await first({ instance, attempt: 2 });
  expect(again.refusal).toBeUndefined();
  (await first({ role: 'call' })).peer.close('the call is over');
  expect(await second()).toBe('the master has its max_minions of 1');

  again.peer.close('it is stopping');
  await master.logged(/left: it is stopping/);
  expect(await second()).toBeUndefined();
});
