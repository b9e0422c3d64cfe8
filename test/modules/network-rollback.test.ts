import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Dict } from '../../src/lang/values.ts';
import { changeSafely } from '../../src/modules/ip/rollback.ts';
import { testContext } from '../helpers/context.ts';

test('a network change that is taken up again gets only the time that it has left', async () => {
  const patiences = [];
  const reachMaster = async (patienceMs) => {
    if (patiences.push(patienceMs) === 1) throw new Error('cut short');
    return false;
  };
  const { context, root } = testContext({ files: { interfaces: 'old' }, host: { reachMaster } });
  const inState = { ...context, state: { id: 'eth0', low: new Dict() } };
  const path = join(root, 'interfaces');
  const change = { subject: 'eth0', undo: [{ path, text: 'old' }], timeoutSeconds: 100 };
  await expect(changeSafely(inState, { ...change, steps: [{ path, text: 'new' }] })).rejects.toThrow('cut short');
  await sleep(500);
  await expect(changeSafely(inState, { ...change, steps: [] })).rejects.toMatchObject({ code: 'network.rolled_back' });
  expect(patiences[1]).toBeLessThan(patiences[0] - 400);
  expect(readFileSync(path, 'utf8')).toBe('old');
});
