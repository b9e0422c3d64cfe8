import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Fleet } from '../helpers/fleet.ts';
import { Repository, startGitServer } from '../helpers/git.ts';
import { until } from '../helpers/processes.ts';
import { startPostgres } from '../helpers/servers.ts';

const PASSWORD = `s3cret/'$(${randomBytes(6).toString('hex')})`;
const pillarOf = (value) => ({ 'pillar/top.sls': "base: {'*': [site]}", 'pillar/site.sls': `site: ${value}` });

test.concurrent(
  'over HTTPS the login stays hidden, and an outage is reported while the last commit is served',
  async (context) => {
    const fleet = new Fleet(context);
    const repository = new Repository(context, fleet.path('git/tree'));
    symlinkSync('/etc/passwd', fleet.path('git/tree/absolute'));
    symlinkSync('../../../../../../../../../etc/passwd', fleet.path('git/tree/relative'));
    repository.commit({ motd: 'one', ...pillarOf('one') });
    const server = await startGitServer(context, fleet.path('git'), `deploy:${PASSWORD}`);
    server.mood = 'down';
    const url = `${server.url}/tree`;
    const master = await fleet.master({
      log_level: 'all',
      pillar_opts: true,
      ca_bundle: server.authority,
      fileserver_backend: ['roots', 'gitfs'],
      gitfs_remotes: [{ [url]: [{ user: 'deploy' }, { password: PASSWORD }] }],
      ext_pillar: [{ git: [`master ${url.replace('//', `//deploy:${encodeURIComponent(PASSWORD)}@`)}`] }],
      git_pillar_root: 'pillar',
    });
    await master.start().ready();
    const minion = fleet.minion('web1', master.address);
    const call = (...args) => minion.command('brine-call', '--out=txt', ...args);

    // With no commit to fall back on, neither passes for empty.
    const [listing, run] = await Promise.all([call('cp.list_master'), call('state.apply')]);
    expect(listing.stdout + listing.stderr).toMatch(/no earlier copy to serve.*503/);
    expect(run.stdout).toContain("The external pillar 'git' failed");

    server.mood = 'up';
    expect(await master.runner('cache.clear_git_lock', 'gitfs', 'type=update')).toBe('No locks were removed');
    expect(await master.runner('fileserver.update')).toBe(true);
    expect((await minion.json('brine-call', 'cp.list_master')).local).toEqual([
      '.keep',
      'motd',
      'pillar/site.sls',
      'pillar/top.sls',
    ]);
    const commit = repository.commit({ motd: 'two', ...pillarOf('two') });
    expect(await master.runner('git_pillar.update')).toEqual({ [`master ${url}`]: true });

    server.mood = 'down';
    const update = await master.command('brine-run', 'fileserver.update');
    expect(update).toMatchObject({ status: 1, stdout: expect.stringContaining('is served as it was at') });
    expect(await call('cp.get_file_str', 'salt://motd')).toMatchObject({
      stdout: 'local: two\n',
      stderr: expect.stringContaining(`${url} cannot be fetched`),
    });
    const pillar = (await minion.json('brine-call', 'pillar.items')).local;
    expect(pillar.site).toBe('two');
    const status = await master.runner('fileserver.status');
    expect(status[url]).toMatchObject({ branches: { master: commit }, problem: expect.stringContaining('503') });
    const events = await master.events('brine/git/*', 3);
    expect(events.map(({ reason }) => reason !== undefined)).toEqual([true, false, true]);
    const doctor = await master.command('brine-doctor', 'master');
    expect(doctor.stdout).toMatch(/WARNING git .* cannot be fetched/);

    expect(server.processes).toContain('remote-https');
    const told = [server.processes, master.log, JSON.stringify([listing, run, update, pillar, status, events, doctor])];
    for (const text of told) expect(text).not.toContain(PASSWORD.slice(-13, -1));
  },
);

test.concurrent(
  'a masterless minion checks the certificate, and gives up on a remote that says nothing',
  async (context) => {
    const fleet = new Fleet(context);
    new Repository(context, fleet.path('git/tree')).commit({ motd: 'one' });
    const server = await startGitServer(context, fleet.path('git'), 'token:');
    const remote = `${server.url.replace('//', '//token@')}/tree`;
    const minion = fleet.minion('web1', 'none', {
      file_client: 'local',
      fileserver_backend: ['gitfs'],
      gitfs_remotes: [remote],
    });
    const read = () => minion.command('brine-call', '--out=txt', 'cp.get_file_str', 'salt://motd');
    expect(await read()).toMatchObject({ status: 1 });
    minion.configure({ gitfs_ssl_verify: false });
    expect((await read()).stdout).toBe('local: one\n');
    server.mood = 'mute';
    minion.configure({ gitfs_timeout: 0.5 });
    expect(await read()).toMatchObject({
      stdout: 'local: one\n',
      stderr: expect.stringContaining('no progress for 0.5 s'),
    });
    await until(() => minion.pids().length === 0, 5000);
  },
);

test.concurrent('a run keeps its commit when another master takes over after a forced push', async (context) => {
  const [fleet, database] = [new Fleet(context), await startPostgres(context)];
  const repository = new Repository(context, fleet.path('tree'));
  const large = randomBytes(3 << 20).toString('hex');
  const sls = `
    wait: {cmd.run: [name: 'echo yes >${fleet.path('waiting')}; until [ -e ${fleet.path('go')} ]; do sleep 0.1; done']}
    ${fleet.path('small')}: {file.managed: [source: 'salt://small']}
    ${fleet.path('large')}: {file.managed: [source: 'salt://large']}`;
  repository.commit({ 'deploy.sls': sls, small: 'old', large });
  const settings = {
    database: database.url,
    fileserver_backend: ['gitfs'],
    gitfs_remotes: [`file://${repository.folder}`],
  };
  const [first, second, third] = await Promise.all(['a', 'b', 'c'].map((name) => fleet.master(settings, name)));
  await first.start().ready();
  fleet.minion('web1', [first.address, second.address]).start();
  await first.hasPresent('web1');
  const jid = await first.submit('web1', 'state.apply', 'deploy');
  await until(() => fleet.lines('waiting').length > 0);

  rmSync(fleet.path('tree/large'));
  repository.commit({ small: 'new' }, '--amend');
  await second.start().ready();
  await first.stop();
  fleet.write({ go: '' });
  await second.reaches(jid, 'web1', 'succeeded');
  expect(fleet.lines('small')).toEqual(['old']);
  expect(readFileSync(fleet.path('large'), 'utf8') === large).toBe(true);
  expect(await second.call('web1', 'cp.get_file_str', 'salt://small')).toEqual({ web1: 'new' });

  // An update that is asked of one host holds for every master.
  repository.commit({ small: 'newest' });
  expect(await third.runner('fileserver.update')).toBe(true);
  expect(await second.call('web1', 'cp.get_file_str', 'salt://small')).toEqual({ web1: 'newest' });
});

test.concurrent('the doctor names a branch that the settings expect and the remote lacks', async (context) => {
  const fleet = new Fleet(context);
  const repository = new Repository(context, fleet.path('tree'));
  repository.commit({ motd: 'one' });
  repository.git('branch', '-m', 'main');
  const url = repository.folder;
  const master = await fleet.master({
    fileserver_backend: ['gitfs'],
    gitfs_remotes: [url, { [url]: [{ base: 'main' }] }, { [url]: [{ saltenv_blacklist: 'base' }] }],
    ext_pillar: [{ git: [`main ${url}`, `qa ${url}`, { [`__env__ ${url}`]: [{ fallback: 'main' }] }] }],
  });
  await master.runner('fileserver.update');
  const { stdout } = await master.command('brine-doctor', 'master');
  expect(stdout.match(/(?<=WARNING git .* has no branch or tag ).*/g)).toEqual(["'master'", "'qa'"]);
});
