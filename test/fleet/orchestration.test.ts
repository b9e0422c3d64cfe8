import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { Fleet, startFleet } from '../helpers/fleet.ts';
import { freePort, until } from '../helpers/processes.ts';
import { startPostgres } from '../helpers/servers.ts';

const WAIT = 'until test -e @/go; do sleep .1; done';
const step = (id, command, more = '') =>
  `${id}:\n  salt.function:\n    - name: cmd.run\n    - tgt: web1\n    - arg: ['${command}']${more}\n`;
const mark = (id, more = '') => step(id, `echo ${id} >>@/marks${more}`);
const steps = ({ data }) => Object.values(Object.values(data)[0]);
const outcomes = (result) =>
  steps(result).map(({ __id__, result: isGood, failure }) => `${__id__} ${failure?.code ?? isGood}`);

describe.concurrent('an orchestration', () => {
  test('is finished by another master, without repeating a step, and its caller gets the whole result', async (t) => {
    const wait = 'heard:\n  salt.wait_for_event: [name: salt/job/*/ret/*, id_list: [web1], timeout: 20]\n';
    const sls = ['echo local >>@/marks: cmd.run\n', mark('one'), mark('two', `; ${WAIT}`), wait, mark('three')];
    const [postgres, fleet] = [await startPostgres(t), new Fleet(t, { 'salt/rollout.sls': sls.join('') })];
    const [first, second, third] = [
      await fleet.master({ database: postgres.url }, 'first'),
      await fleet.master({ database: postgres.url }, 'second'),
      await fleet.master({ database: postgres.url }, 'third'),
    ];
    await first.start().ready();
    fleet.minion('web1', [first.address, second.address, third.address]).start();
    await first.hasPresent('web1');
    const waiting = first.runner('state.orchestrate', 'rollout');
    await until(() => fleet.lines('marks').includes('two'));
    await Promise.all([second.start().ready(), third.start().ready()]);
    await first.stop('SIGKILL');
    fleet.write({ go: '', 'salt/rollout.sls': '{{ changed since' });
    const result = await waiting;
    expect(steps(result).map(({ result: isGood }) => isGood)).toEqual([true, true, true, true, true]);
    expect(fleet.lines('marks')).toEqual(['local', 'one', 'two', 'three']);
    expect((second.log + third.log).match(/runner\.state\.orchestrate resumes/g)).toHaveLength(1);
  });

  test("carries on a runner's step after its master's death, and calls out by HTTP", async (t) => {
    const [posted, port] = [[], await freePort()];
    const server = createServer(async (request, response) => response.end(String(posted.push(await text(request)))));
    await once(server.listen(port, '127.0.0.1'), 'listening');
    t.onTestFinished(() => void server.close());
    const sls = [
      'saltutil.sync_all: salt.runner',
      `salt.execute:\n  salt.runner: [arg: [web1, cmd.run, ['echo ran >>@/marks; ${WAIT}'], timeout=60]]`,
      `http.query:\n  salt.runner: [url: 'http://127.0.0.1:${port}/', method: POST, data: done]`,
    ];
    const { fleet, master } = await startFleet(t, { files: { 'salt/rollout.sls': sls.join('\n') } });
    const waiting = master.runner('state.orchestrate', 'rollout');
    await until(() => fleet.lines('marks').length > 0);
    await master.stop('SIGKILL');
    fleet.write({ go: '' });
    master.start();
    expect(outcomes(await waiting)).toEqual(['saltutil.sync_all true', 'salt.execute true', 'http.query true']);
    expect([fleet.lines('marks'), posted]).toEqual([['ran'], ['done']]);
  });

  test('hears an event that the step before caused, and hears it once', async (t) => {
    const wait = (id) =>
      `${id}:\n  salt.wait_for_event: [name: app/ready, id_list: [web1], timeout: 1, require: [send]]\n`;
    const send = 'send:\n  salt.function: [name: event.send, tgt: web1, arg: [app/ready]]\n';
    const { master } = await startFleet(t, {
      files: { 'salt/o.sls': `${send}pause: test.nop\n${wait('first')}${wait('again')}` },
    });
    expect(outcomes(await master.runner('state.orch', 'o'))).toEqual([
      'send true',
      'pause true',
      'first true',
      'again event.timeout',
    ]);
  });

  test('fails a step for its cause, runs a new job for each retry, and nests', async (t) => {
    const files = {
      'salt/o.sls': [
        'nobody:\n  salt.state: [tgt: db*, sls: x]\n',
        'away:\n  salt.function: [name: test.ping, tgt: [web1, web2], tgt_type: list, timeout: 1, fail_minions: web1]\n',
        step('flaky', 'echo try >>@/marks; test $(wc -l <@/marks) = 2', '\n    - retry: {attempts: 3, interval: 0}'),
        'inner:\n  salt.runner: [name: state.orch, mods: inner]\n',
        'keys:\n  salt.wheel: [name: key.list_all]\n',
      ].join(''),
      'salt/inner.sls': step('up', "echo {{ salt['saltutil.runner']('manage.present') | join }} >>@/marks"),
    };
    const { fleet, master, minions } = await startFleet(t, { ids: ['web1', 'web2'], files });
    await minions[1].stop();
    const result = await master.runner('state.orchestrate', 'o');
    expect(outcomes(result)).toEqual([
      'nobody target.none',
      'away job.expired',
      'flaky true',
      'inner true',
      'keys true',
    ]);
    expect(steps(result)[4].changes.return.minions).toEqual(['web1', 'web2']);
    expect(fleet.lines('marks')).toEqual(['try', 'try', 'web1']);
  });

  test('is cancelled together with its step', async (t) => {
    const { fleet, master } = await startFleet(t, { files: { 'salt/o.sls': mark('one', `; ${WAIT}`) + mark('two') } });
    const [jid] = /\d{20}/.exec((await master.command('brine-run', '--async', 'state.orch', 'o')).stdout);
    await until(() => fleet.lines('marks').length > 0);
    await master.runner('jobs.cancel', jid);
    await master.reaches(jid, '_master', 'cancelled');
    const [stepJid, ...others] = Object.keys(await master.runner('jobs.list_jobs', 'search_function=cmd.run'));
    await master.reaches(stepJid, 'web1', 'cancelled');
    expect([others, fleet.lines('marks')]).toEqual([[], ['one']]);
  });
});
