// What a minion with an accepted key, or a peer without one, can and cannot get from a master.
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { describe, expect, test } from 'vitest';
import { decodeValue, encodeValue } from '../../src/link/codec.ts';
import { dial } from '../../src/link/dial.ts';
import { generateIdentity } from '../../src/link/identity.ts';
import { Peer } from '../../src/link/peer.ts';
import { masterApi, minionApi, PROTOCOL } from '../../src/link/protocol.ts';
import { Resolver } from '../../src/link/resolver.ts';
import { toPlain, toValue } from '../helpers/context.ts';
import { startFleet } from '../helpers/fleet.ts';

const encode = (plain) => encodeValue(toValue(plain));

async function open(t, master) {
  const options = { identity: await generateIdentity(), resolver: new Resolver(() => {}), authorities() {} };
  const { tls } = await dial({ host: '127.0.0.1', port: master.settings.ret_port }, options);
  t.onTestFinished(() => tls.destroy());
  return tls;
}

/** Speaks the protocol as `id`, with a new key. */
async function visit(t, master, id) {
  const jobs = [];
  const handlers = { 'job.start': (job) => void jobs.push(job) };
  const peer = new Peer(await open(t, master), { local: minionApi, remote: masterApi, handlers });
  const about = { version: '0', role: 'minion', journal: 'j', instance: 'i', attempt: 1, isReturning: false };
  const { refusal } = id === undefined ? {} : await peer.request('hello', { protocol: PROTOCOL, id, ...about });
  return { ask: peer.request, refusal, jobs };
}

describe.concurrent('a minion', () => {
  test("gets no other's pillar, by its grains or by its id", async (t) => {
    const files = {
      'pillar/top.sls': "base: {web1: [secret], 'G@id:web1': [secret], '*': [own]}",
      'pillar/secret.sls': 'secret: 1',
      'pillar/own.sls': 'own: {{ grains.id }}',
    };
    const { master } = await startFleet(t, { files });
    const { ask } = await visit(t, master, 'odd');
    expect(toPlain(decodeValue(await ask('pillar.compile', { grains: encode({ id: 'web1' }) })))).toEqual({
      own: 'odd',
    });
    expect((await visit(t, master, 'web1')).refusal).toContain('another key already holds');
    for (const id of ['../web1', 'a/b', 'web1,odd', 'web1\n', '-x', ''])
      expect((await visit(t, master, id)).refusal).toContain('its id cannot be used');
  });

  test("neither sees nor answers another's job, and sends no event in another's name", async (t) => {
    const { master } = await startFleet(t);
    const { ask, jobs } = await visit(t, master, 'odd');
    await ask('jobs.reconcile', { held: [] });
    const jid = await master.submit('web1', 'test.sleep', '60');
    await master.reaches(jid, 'web1', 'running');
    await ask('job.finish', { jid, answer: { status: 'succeeded', retcode: 0, value: encode('forged') } });
    expect(await master.runner('jobs.status', jid)).toEqual({ web1: expect.objectContaining({ status: 'running' }) });
    expect(jobs).toEqual([]);

    const send = (tag) => ask('event.send', { id: tag.slice(-60), tag, data: encode({}) });
    for (const tag of [`salt/job/${jid}/ret/web1`, 'salt/minion/web1/start', 'salt/beacon/web1/load', 'salt/auth'])
      await expect(send(tag)).rejects.toMatchObject({ code: 'permission.denied' });
    await expect(send('salt/beacon/odd/load')).resolves.toBeNull();
  });

  test('reads nothing outside the file roots', async (t) => {
    const { fleet, master } = await startFleet(t, {
      ids: [],
      files: { 'outside/key': 'secret', 'salt/open': 'public' },
    });
    symlinkSync(fleet.path('outside/key'), fleet.path('salt/link'));
    symlinkSync(fleet.path('outside'), fleet.path('salt/folder'));
    const { ask } = await visit(t, master, 'odd');
    const read = (path, saltenv = 'base') => ask('files.read', { saltenv, path, offset: 0 }).catch(() => null);
    expect(String((await read('open')).data)).toBe('public');
    for (const path of [
      '../outside/key',
      'x/../../outside/key',
      fleet.path('outside/key'),
      'link',
      'folder/key',
      'open\0',
    ])
      expect(await read(path), path).toBeNull();
    expect(await read('key', '../outside')).toBeNull();
    expect((await ask('files.manifest', { saltenv: 'base' })).files.map(([path]) => path)).toEqual(['.keep', 'open']);
  });

  test('can only ask to be accepted until it is', async (t) => {
    const { master } = await startFleet(t, { ids: [], master: { auto_accept: false } });
    const silent = await visit(t, master);
    await expect(silent.ask('master.opts', null)).rejects.toMatchObject({ code: 'unsupported' });
    const pending = await visit(t, master, 'odd');
    expect(pending.refusal).toContain('brine-key -a odd');
    await expect(pending.ask('master.opts', null)).rejects.toThrow(/not available|waiting to be accepted/);
  });

  test('that sends a malformed or oversized frame loses only its own connection', async (t) => {
    const { master, minion } = await startFleet(t);
    const frames = {
      'unknown kind': [0, 0, 0, 1, 9, 0],
      'over the limit': [255, 0, 0, 0, 1],
      malformed: [0, 0, 0, 1, 1, 1],
    };
    for (const [reason, bytes] of Object.entries(frames)) {
      const tls = await open(t, master);
      tls.resume().write(Buffer.from(bytes));
      await once(tls, 'close');
      await master.logged(new RegExp(`protocol error: .*${reason}`));
    }
    connect(master.settings.ret_port, '127.0.0.1')
      .on('error', () => {})
      .end(Buffer.from([0xff, 0, 0]));
    await master.logged(/Salt minions cannot join/);
    expect(await master.call('web1', 'test.ping')).toEqual({ web1: true });
    expect(minion.log).not.toContain('Lost');
  });
});
