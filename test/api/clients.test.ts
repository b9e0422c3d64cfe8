import { mkdirSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { connectOverHttp } from '../../src/client/over-http.ts';
import { submissionFor } from '../../src/client/submission.ts';
import { connect } from '../../dist/library.js';
import { Api, apiSettings, makeCertificate, PASSWORD, startApi } from '../helpers/api.ts';
import { Fleet } from '../helpers/fleet.ts';
import { hasAway, startHierarchy } from '../helpers/hierarchy.ts';
import { until } from '../helpers/processes.ts';
import { startPostgres } from '../helpers/servers.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

describe.concurrent('the clients', () => {
  test('all give one answer on three levels, with a minion and a syndic down', async (t) => {
    const region = {
      minions: ['web2', 'stopped'],
      syndics: { site: { minions: ['web3'] }, dark: { minions: ['behind'] } },
    };
    const tree = { minions: ['web1'], syndics: { region }, settings: await apiSettings() };
    const { top, masters, minions } = await startHierarchy(t, tree);
    await Promise.all([minions.stopped.stop(), masters.dark.stop('SIGKILL')]);
    await hasAway(top, 'stopped', 'behind');
    const ops = await new Api(top).as('ops');
    const libraries = [await connect({ configDir: top.folder }), await connect({ url: ops.url, token: ops.token })];
    t.onTestFinished(() => libraries.forEach((each) => each.close()));
    // How long ago a minion was last seen is the one thing that moves on between two jobs.
    const row = (status, code, result) => [
      status,
      code ?? null,
      JSON.parse(JSON.stringify(result ?? null).replace(/\([^()]* ago\)/, '')),
    ];
    const rows = (entries, read) => Object.fromEntries(entries.map(([id, entry]) => [id, row(...read(entry, id))]));
    // Long enough for a link that a starved host has dropped to come back.
    const ttl = 15;

    const byCommand = async (target, fun, arg, ...options) => {
      const { stdout } = await top.command(
        'brine',
        ...options,
        '--show-jid',
        '--static',
        '--out=json',
        '-t',
        String(ttl),
        '-C',
        target,
        fun,
        arg,
      );
      const [, jid, json] = /^jid: (\d+)\n(.*)/s.exec(stdout);
      const statuses = await top.runner('jobs.status', jid);
      return rows(Object.entries(JSON.parse(json)), (result, id) => [
        statuses[id].status,
        statuses[id].failure?.code,
        result,
      ]);
    };
    const bySaltApi = async (tgt, fun, arg) => {
      const reply = await ops.ok('POST', '/', {
        client: 'local',
        tgt,
        tgt_type: 'compound',
        fun,
        arg: [arg],
        timeout: ttl,
        full_return: true,
      });
      return rows(Object.entries(reply.return[0]), ({ status, failure, ret }) => [status, failure?.code, ret]);
    };
    const byTypedApi = async (target, fun, arg) => {
      const jid = await ops.run({ target, target_type: 'compound', function: fun, args: [arg], ttl });
      const { items } = await ops.ok('GET', `/api/v1/jobs/${jid}/minions?results=true`);
      return rows(
        items.map((item) => [item.minion, item]),
        ({ status, failure, result }) => [status, failure?.code, result],
      );
    };
    const byLibrary = (library) => async (tgt, fun, arg) =>
      rows(
        Object.entries(await library.cmd(tgt, fun, { tgtType: 'compound', arg: [arg], ttl })),
        ({ status, failure, value }) => [status, failure?.code, value],
      );
    const ways = [
      byCommand,
      (...job) => byCommand(...job, '--url', ops.url, '--token', ops.token),
      bySaltApi,
      byTypedApi,
      ...libraries.map(byLibrary),
    ];

    const jobs = [
      ['*', 'grains.get', 'id'],
      ['G@kernel:Linux and not web1', 'cmd.run', 'echo no; exit 3'],
    ];
    const [ids, failures] = await Promise.all(jobs.map((job) => Promise.all(ways.map((way) => way(...job)))));
    const away = {
      stopped: ['expired', 'job.expired', expect.stringContaining('the minion was stopped')],
      behind: ['expired', 'job.expired', expect.stringContaining('dark')],
    };
    const failed = ['failed', 'cmd.exit_status', 'no'];
    expect(ids[0]).toEqual({
      ...away,
      ...Object.fromEntries(['web1', 'web2', 'web3'].map((id) => [id, ['succeeded', null, id]])),
    });
    expect(failures[0]).toEqual({ ...away, web2: failed, web3: failed });
    for (const answers of [ids, failures]) for (const each of answers) expect(each).toEqual(answers[0]);
  });

  test('go on over HTTPS and over the socket when their master is killed', async (t) => {
    const [postgres, fleet] = [await startPostgres(t), new Fleet(t)];
    const certificate = makeCertificate(t, fleet);
    const own = async (name) =>
      fleet.master({ database: postgres.url, ...(await apiSettings(undefined, certificate.settings)) }, name);
    const masters = await Promise.all(['first', 'second'].map(async (name) => (await own(name)).start().ready()));
    const [[first], url] = [masters, masters.map((master) => new Api(master).url)];
    fleet
      .minion(
        'web1',
        masters.map(({ address }) => address),
      )
      .start();
    await first.hasPresent('web1');
    const login = { eauth: 'sharedsecret', username: 'ops', password: PASSWORD };
    await expect(connect({ url, login })).rejects.toMatchObject({
      code: 'master.unreachable',
      message: expect.stringContaining('self-signed'),
    });
    const [remote, local] = [
      await connect({ url, login, ca: certificate.pem }),
      await connect({ configDir: first.folder }),
    ];
    t.onTestFinished(() => [remote, local].forEach((each) => each.close()));

    const events = await remote.events({ tag: 'salt/job/*/ret/*' });
    const script = `echo ran >>${fleet.path('marks')}; until test -e ${fleet.path('go')}; do sleep 0.1; done; echo done`;
    const options = [
      '--url',
      url.join(),
      '--ca-file',
      certificate.file,
      '-a',
      'sharedsecret',
      '--username=ops',
      `--password=${PASSWORD}`,
    ];
    const waiting = [remote, local].map(
      async (each) => (await each.cmd('web1', 'cmd.run', { arg: [script] })).web1.value,
    );
    waiting.push(first.call(...options, 'web1', 'cmd.run', script).then(({ web1 }) => web1));
    await until(() => fleet.lines('marks').length === 3);
    await first.stop('SIGKILL');
    fleet.write({ go: '' });
    expect(await Promise.all(waiting)).toEqual(['done', 'done', 'done']);
    expect(fleet.lines('marks')).toHaveLength(3);
    const heard = new Set();
    for await (const { data } of events) if (heard.add(data.jid).size === 3) break;
    expect(await remote.wheel('key.list', { arg: ['accepted'] })).toEqual({ minions: ['web1'] });
    await masters[1].runner('token.revoke', 'ops', 'eauth=sharedsecret');
    expect(await remote.runner('manage.present')).toBeInstanceOf(Array);

    // A frozen master takes connections, and never answers.
    await first.start().ready();
    const way = { urls: url, proof: login, ca: certificate.pem, patienceMs: 60_000, silenceMs: 5000 };
    const control = await connectOverHttp({ ...way, signal: t.signal });
    first.daemon.kill('SIGSTOP');
    const ping = { fun: 'test.ping', arg: [], tgt: 'web1', tgtType: 'glob', user: '' };
    expect((await control('job.submit', submissionFor(ping, 'key'))).minions).toEqual(['web1']);
  });

  test('a program imports the package with its types, and ends when it closes the client', async (t) => {
    const { fleet, master } = await startApi(t);
    const program = `import { connect, type Answer } from 'brinestack';
      const brine = await connect({ configDir: '${master.folder}' });
      const answers: Answer[] = [];
      for await (const answer of brine.cmdIter('*', 'test.arg', { arg: [2n ** 70n], kwarg: { a: { b: [1] } } })) answers.push(answer);
      const { jid } = await brine.cmdAsync(['web1'], ['test.ping', 'test.false']);
      for await (const answer of brine.follow(jid!)) answers.push(answer);
      // @ts-expect-error: there is no such option.
      const refusal = await brine.cmd('*', 'test.ping', { tgt_typo: 'list' }).catch((error) => error.message);
      const all = [answers.map(({ value }) => value), refusal, await brine.runner('manage.up')];
      console.log(JSON.stringify(all, (_, value) => (typeof value === 'bigint' ? String(value) : value)));
      brine.close();`;
    fleet.write({ 'app/main.mts': program });
    mkdirSync(fleet.path('app/node_modules'));
    symlinkSync(ROOT, fleet.path('app/node_modules/brinestack'));
    const node = (...args) => master.run(process.execPath, args, { cwd: fleet.path('app') });
    const compiled = await node(
      `${ROOT}node_modules/typescript/bin/tsc`,
      ...'--strict --module nodenext --target es2022 main.mts'.split(' '),
    );
    expect(compiled).toMatchObject({ status: 0, stdout: '' });
    expect(JSON.parse((await node('main.mjs')).stdout)).toMatchObject([
      [
        { args: [String(2n ** 70n)], kwargs: { a: { b: [1] } } },
        { 'test.ping': true, 'test.false': false },
      ],
      "'tgt_typo': there is no such field",
      ['web1'],
    ]);
  });
});
