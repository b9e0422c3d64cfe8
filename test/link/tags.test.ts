import { expect, test } from 'vitest';
import { mayUseTag } from '../../src/link/tags.ts';

test.each([
  ['app/deployed', true],
  ['salt/beacon/web1/load/', true],
  ['salt/minion/web1/ready', true],
  ['salt/job/1/prog/web1/0', true],
  ['salt/beacon/db1/load/', false],
  ['salt/job/1/ret/web1', false],
  ['salt/job/1/prog/web1/ret/db1', false],
  ['salt/job/1/prog/web1/new', false],
  ['salt/minion/web1/start', false],
  ['salt/minion/web1/db1/start', false],
  ['salt/netapi/hook/deploy', false],
  ['brine/reactor/failed', false],
])('whether web1 may tag an event %s: %s', (tag, isAllowed) => {
  expect(mayUseTag('web1', tag)).toBe(isAllowed);
});
