import { chmodSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Fleet, startFleet } from '../helpers/fleet.ts';
import { until } from '../helpers/processes.ts';

const listed = (master, section, id) => until(async () => (await master.json('brine-key', '-L'))[section].includes(id));

describe.concurrent('keys', () => {
  test('deleting one cuts that minion off at once, settles its jobs, and disturbs no other', async (t) => {
    const { master, minions } = await startFleet(t, { ids: ['web1', 'web2'] });
    await master.stop();
    await master.configure({ auto_accept: false }).start().ready();
    await master.hasPresent('web1', 'web2');
    const jid = await master.submit('*', 'test.sleep', '60');
    await master.reaches(jid, 'web1', 'running');
    const before = minions[1].log.match(/Connected/g).length;

    await master.command('brine-key', '-y', '-d', 'web1');
    expect(await master.runner('manage.present')).toEqual(['web2']);
    await minions[0].logged(/its key was deleted/);
    await listed(master, 'minions_pre', 'web1');
    expect(await master.runner('jobs.status', jid)).toMatchObject({
      web1: { status: 'lost' },
      web2: { status: 'running' },
    });
    expect(minions[1].log.match(/Connected/g)).toHaveLength(before);
    expect((await master.runner('manage.why', 'web1')).summary).toMatch(/pending.*Refused .* from 127\.0\.0\.1/);
  });

  test('autosign_file and autoreject_file decide, unless others can write the first', async (t) => {
    const fleet = new Fleet(t, { sign: '# web servers\r\nweb*\r\ndb\\d\r\n', reject: 'web9' });
    const settings = { auto_accept: false, autosign_file: fleet.path('sign'), autoreject_file: fleet.path('reject') };
    chmodSync(fleet.path('sign'), 0o644);
    const master = await (await fleet.master(settings)).start().ready();
    for (const id of ['db1', 'web9', 'mail']) fleet.minion(id, master.address).start();
    await listed(master, 'minions', 'db1');
    await listed(master, 'minions_rejected', 'web9');
    await listed(master, 'minions_pre', 'mail');
    chmodSync(fleet.path('sign'), 0o666);
    fleet.minion('web1', master.address).start();
    await listed(master, 'minions_pre', 'web1');
    expect((await master.runner('manage.why', 'web1')).summary).toContain('pending');
  });

  test('a minion trusts the master in master_finger, or else the first that it saw', async (t) => {
    const { fleet, master, minion } = await startFleet(t);
    await minion.stop();
    const other = await (await fleet.master({}, 'other')).start().ready();
    await minion
      .configure({ master: other.address })
      .start()
      .logged(/its key has changed/);
    await minion.stop();
    const fingerOf = async (host) => Object.values((await host.json('brine-key', '-F')).local)[0];
    await minion
      .configure({ master_finger: await fingerOf(master) })
      .start()
      .logged(/but master_finger is/);
    expect((await other.json('brine-key', '-L')).minions).toEqual([]);
    await minion.stop();
    minion.configure({ master_finger: await fingerOf(other) }).start();
    await other.hasPresent('web1');
  });

  test('a second key for an id is denied, and only open_mode, loudly, lets it take over', async (t) => {
    const { fleet, master, minion } = await startFleet(t, { minion: { grains: { which: 'first' } } });
    fleet.minion('rival', master.address, { id: 'web1', grains: { which: 'second' } }).start();
    await listed(master, 'minions_denied', 'web1');
    expect(await master.call('web1', 'grains.get', 'which')).toEqual({ web1: 'first' });
    await Promise.all([minion.stop(), master.stop()]);
    await master
      .configure({ open_mode: true })
      .start()
      .logged(/CRITICAL.*open_mode is on[^]*take over the id web1/);
    expect(await master.call('web1', 'grains.get', 'which')).toEqual({ web1: 'second' });
  });

  test('a clone with the same id and key is reported, and the two do not flap', async (t) => {
    const { fleet, master, minion } = await startFleet(t);
    const clone = fleet.minion('clone', master.address, { id: 'web1' });
    cpSync(join(minion.data, 'pki'), join(clone.data, 'pki'), { recursive: true });
    clone.start();
    await master.logged(/Two machines, .* have the id and key of web1/);
    await clone.logged(/another machine, at 127\.0\.0\.1, is connected with the same id and key/);
    const arrivals = master.log.match(/web1 connected/g).length;
    for (let round = 0; round < 3; round++)
      expect(await master.call('web1', 'test.sleep', '1')).toEqual({ web1: true });
    expect(master.log.match(/web1 connected/g)).toHaveLength(arrivals);
    expect((await master.runner('manage.why', 'web1')).summary).toContain('A clone at 127.0.0.1');
    expect((await clone.json('brine-doctor')).minion.cause).toMatchObject({
      check: 'daemon',
      detail: expect.stringContaining('the same id and key'),
    });
  });
});
