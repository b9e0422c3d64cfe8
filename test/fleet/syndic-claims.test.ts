// What a real master does with a syndic that says more than it may.
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { encodeValue } from '../../src/link/codec.ts';
import { encodeSpec } from '../../src/link/job.ts';
import { greet } from '../helpers/bare-link.ts';
import { toValue } from '../helpers/context.ts';
import { Fleet } from '../helpers/fleet.ts';
import { startHierarchy } from '../helpers/hierarchy.ts';
import { until } from '../helpers/processes.ts';

const bytes = (data) => encodeValue(toValue(data));
const entry = (id, grains = bytes({ id: 'web1', forged: true })) => ({
  ...{ id, fingerprint: 'f', away: null, lastSeenMs: 0, address: '', version: '0\0', conflict: null, stamp: 's' },
  data: { grains, pillar: bytes({}) },
});
const answer = { status: 'succeeded', retcode: 0, value: bytes('forged') };

test.concurrent('a syndic speaks only for its own minions', async (t) => {
  const tree = {
    minions: ['web1'],
    syndics: { east: { minions: ['web2'] } },
    settings: { allowed_syndics: ['east', 'west'] },
  };
  const { fleet, top } = await startHierarchy(t, tree);
  const jid = await top.submit('web*', 'cmd.run', `until test -e ${fleet.path('go')}; do sleep .1; done; echo true`);
  for (const id of ['web1', 'web2']) await top.reaches(jid, id, 'running');
  expect((await greet(t, top, { id: 'north', role: 'syndic' })).refusal).toMatch(/allowed_syndics/);

  const delivered = [];
  const handlers = { 'syndic.jobs': ({ jobs }) => (delivered.push(...jobs), []) };
  const { peer } = await greet(t, top, { id: 'west', role: 'syndic' }, { handlers });
  await peer.request('syndic.join', null);
  await expect(peer.request('pillar.compile', { grains: bytes({}) })).rejects.toThrow(/not available/);
  const others = ['web1', 'web2', 'east', '_master'];
  const roster = [...[...others, 'own', 'a/b'].map((id) => entry(id)), entry('garbled', Uint8Array.of(0xc1, 1))];
  await peer.request('syndic.roster', roster);
  await peer.request('syndic.forget', ['web1']);
  const { syndics } = await top.runner('manage.syndics');
  expect([syndics.west.minions, Object.keys(syndics.west.conflicts)]).toEqual([2, ['east', 'web2']]);
  expect(await top.runner('cache.grains', 'forged:True', 'grain')).toEqual({ own: { id: 'own', forged: true } });

  let count = 0;
  const event = (minion, tag) => ({
    kind: 'event',
    minion,
    tag,
    key: `${++count}`,
    jid: null,
    data: bytes({ id: 'web1', forged: true }),
  });
  const spec = encodeSpec({ fun: 'forged', arg: [], tgt: '', tgtType: 'glob', user: '', metadata: null });
  const tags = [
    'salt/auth',
    'salt/minion/web1/start',
    `salt/job/${jid}/ret/web2`,
    `salt/job/${jid}/ret/own`,
    'brine/syndic/east/left',
  ];
  const honest = event('own', 'deploy/done');
  await peer.request('syndic.report', [
    ...others.flatMap((minion) => [
      { kind: 'answer', jid, minion, answer, hasStarted: true },
      { kind: 'running', jid, minion, pid: 1, progress: { step: 'forged', done: 0, total: 0 } },
      { kind: 'record', jid, minion, answer, spec },
      event(minion, 'deploy/done'),
    ]),
    ...tags.map((tag) => event('own', tag)),
    honest,
    honest,
  ]);
  expect(JSON.stringify([await top.runner('jobs.status', jid), await top.runner('jobs.list_jobs')])).not.toContain(
    'forged',
  );
  await top.runner('event.send', 'the/end');
  const log = top.command('brine-run', 'state.event', 'cursor=0');
  await until(() => log.output.stdout.includes('the/end'));
  expect(log.output.stdout.split('\n').filter((line) => line.includes('forged'))).toEqual([
    expect.stringMatching(/^deploy\/done\t.*"id": "own"/),
  ]);

  fleet.write({ go: '' });
  for (const id of ['web1', 'web2']) await top.reaches(jid, id, 'succeeded');
  expect(await top.runner('jobs.lookup_jid', jid)).toEqual({ web1: 'true', web2: 'true' });
  await top.submit('*', 'test.ping');
  await until(() => delivered.length > 0);
  expect(delivered.flatMap(({ turns }) => turns.map(({ minion }) => minion)).sort()).toEqual(['garbled', 'own']);

  // `auto_accept` does not take an id from a minion behind a syndic, and an operator does.
  expect((await greet(t, top, { id: 'own', role: 'minion' })).refusal).toMatch(/waiting to be accepted/);
  await top.command('brine-key', '-y', '-a', 'own');
  expect((await top.runner('manage.syndics')).syndics.west).toMatchObject({
    minions: 1,
    conflicts: { own: expect.stringMatching(/accepted/) },
  });
});

test.concurrent('a syndic that forgets a minion deletes no file through accepted_keys_dir', async (t) => {
  const fleet = new Fleet(t);
  const settings = { order_masters: true, accepted_keys_dir: fleet.path('keys') };
  const master = await (await fleet.master(settings)).start().ready();
  const [files, exists] = [['outside', 'keys/notes', 'keys/.brine'], (path) => existsSync(fleet.path(path))];
  fleet.write({ outside: '', 'keys/notes': '' });
  const { peer } = await greet(t, master, { id: 'west', role: 'syndic' });
  await peer.request('syndic.join', null);
  await peer.request('syndic.forget', ['../outside', 'notes', '.brine']);
  // The second key is copied in a later round than the first, which has ended by then.
  for (const id of ['web1', 'web2']) {
    await greet(t, master, { id, role: 'minion' });
    await until(() => exists(`keys/${id}`));
  }
  expect(files.filter(exists)).toEqual(files);
});

test.concurrent('a master takes no syndic without order_masters, and a minion cannot act as one', async (t) => {
  const master = await (await new Fleet(t).master()).start().ready();
  expect((await greet(t, master, { id: 'east', role: 'syndic' })).refusal).toMatch(/order_masters/);
  const { peer } = await greet(t, master, { id: 'web1', role: 'minion' });
  await expect(peer.request('syndic.roster', [entry('web2')])).rejects.toThrow(/not available/);
});
