import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Redis } from 'ioredis';
import { SMTPServer } from 'smtp-server';
import { describe, expect, test } from 'vitest';
import { Fleet, startFleet } from '../helpers/fleet.ts';
import { freePort, Group, isListening, until } from '../helpers/processes.ts';
import { needProgram } from '../helpers/servers.ts';

function serve(t, program, args) {
  const group = new Group();
  t.onTestFinished(() => group.killAll());
  group.serve(program, args);
  return group;
}

describe.concurrent('a returner', () => {
  test('that is down holds up neither a job nor another, and gets everything once it is up', async (t) => {
    const [program, port] = [needProgram(t, 'redis-server'), await freePort()];
    const redis = { 'redis.host': '127.0.0.1', 'redis.port': port };
    const { master, minion } = await startFleet(t, {
      master: { ...redis, event_return: ['redis', 'rawfile_json'], event_return_whitelist: ['app/*'] },
      minion: { redis: { host: '127.0.0.1', port } },
    });
    const jid = await master.submit('--return', 'redis,rawfile_json', 'web1', 'event.send', 'app/one');
    await master.reaches(jid, 'web1', 'succeeded');
    await minion.logged(/results for redis are kept for later: .*ECONNREFUSED/);
    await master.logged(/returning events to redis: .*ECONNREFUSED/);
    for (const { fleet, name } of [master, minion])
      await until(() => fleet.lines(`${name}/var/log/brine/events`).length === 1);
    await Promise.all([master.stop('SIGKILL'), minion.stop('SIGKILL')]);

    serve(t, program, ['--port', port, '--bind', '127.0.0.1', '--save', '']);
    await until(() => isListening(port));
    for (const host of [master, minion]) host.start();
    const client = new Redis({ host: '127.0.0.1', port }).on('error', () => {});
    t.onTestFinished(() => client.disconnect());
    expect(JSON.parse(await until(() => client.hget(`ret:${jid}`, 'web1')))).toMatchObject({
      jid,
      return: true,
      success: true,
    });
    expect(await client.get('web1:event.send')).toBe(jid);
    expect(JSON.parse(await until(() => client.lpop('events')))).toMatchObject({
      tag: 'app/one',
      data: { id: 'web1' },
    });
  });

  test("mails a failure with its code, and keeps a minion's text out of the headers", async (t) => {
    const [mails, port] = [[], await freePort()];
    const onData = (stream, { envelope }, done) =>
      text(stream).then((mail) => done(void mails.push({ mail, to: envelope.rcptTo })));
    const server = new SMTPServer({
      authOptional: true,
      disableReverseLookup: true,
      disabledCommands: ['STARTTLS'],
      onData,
    });
    await once(server.listen(port, '127.0.0.1'), 'listening');
    t.onTestFinished(() => server.server.close());
    const smtp = {
      host: '127.0.0.1',
      port,
      from: 'brine@example.test',
      to: 'ops@example.test',
      fields: 'id,return',
      only_failures: true,
    };
    const { master } = await startFleet(t, { minion: { smtp, return: 'smtp' } });
    await master.call('web1', 'test.ping');
    await master.call('web1', 'cmd.run', String.raw`printf 'x\r\nBcc: spy@example.test\r\n\r\n.\r\n'; exit 3`);
    const { mail, to } = await until(() => mails[0]);
    const headers = mail.split('\r\n\r\n', 1)[0].replace(/\r\n /g, ' ').split('\r\n');
    expect(headers.filter((line) => line.includes('spy'))).toEqual([
      'Subject: Brine id:web1 return:x Bcc: spy@example.test .',
    ]);
    expect(to.map(({ address }) => address)).toEqual(['ops@example.test']);
    expect(mail).toContain('failure: cmd.exit_status');
  });

  test('posts JSON, tries again after a 503, and drops what gets a 400', async (t) => {
    const [answers, posted, port] = [[503, 400, 200], [], await freePort()];
    const server = createServer(async (request, response) => {
      posted.push([request.headers.authorization, JSON.parse(await text(request)).return]);
      response.writeHead(answers.shift()).end();
    });
    await once(server.listen(port, '127.0.0.1'), 'listening');
    t.onTestFinished(() => void server.close());
    const { fleet, master } = await startFleet(t, {
      minion: { ops: { webhook: { url: `http://127.0.0.1:${port}/` } } },
    });
    const options = [
      '--return',
      'webhook',
      '--return_config',
      'ops',
      '--return_kwargs',
      '{headers: {authorization: key}}',
    ];
    // Another job's mistyped sink holds up nothing.
    const nowhere = `{url: 'http://127.0.0.1:${await freePort()}/'}`;
    await master.call('--return', 'webhook', '--return_kwargs', nowhere, 'web1', 'test.echo', 'astray');
    for (const word of ['one', 'two']) await master.call(...options, 'web1', 'test.echo', word);
    await until(() => posted.length === 3);
    expect(posted.map(String)).toEqual(['key,one', 'key,one', 'key,two']);
    await until(() => readdirSync(fleet.path('web1/var/lib/brine/minion/returns')).length === 1);
    expect((await master.command('brine', '--return', 'webhok', '*', 'test.ping')).stderr).toContain(
      "Did you mean 'webhook'",
    );
  });

  test('writes to syslog from brine-call', async (t) => {
    const [python, fleet] = [needProgram(t, 'python3'), new Fleet(t)];
    needProgram(t, 'logger');
    const listen =
      "import socket,sys\ns=socket.socket(socket.AF_UNIX,socket.SOCK_DGRAM);s.bind(sys.argv[1]);print('up');print(s.recv(9999).decode())";
    const syslog = serve(t, python, ['-u', '-c', listen, fleet.path('log')]);
    await until(() => syslog.log.includes('up'));
    const minion = fleet.minion('web1', 'none', {
      syslog: { socket: fleet.path('log'), facility: 'LOG_LOCAL0', level: 'LOG_ERR' },
    });
    await minion.command('brine-call', '--local', '--return', 'syslog', 'test.echo', 'hello');
    expect(await until(() => /^<131>.* brine: (.*)/m.exec(syslog.log)?.[1]).then(JSON.parse)).toMatchObject({
      return: 'hello',
    });
  });
});
