import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Api, apiSettings, makeCertificate, PASSWORD, startApi } from '../helpers/api.ts';
import { Fleet } from '../helpers/fleet.ts';
import { freePort, Group, isListening, until } from '../helpers/processes.ts';
import { needProgram } from '../helpers/servers.ts';

const attempt = (api, eauth, username, password, headers) =>
  api.send('POST', '/api/v1/login', { eauth, username, password }, headers);

const DIRECTORY = `dn: dc=test
objectClass: domain

dn: ou=Groups,dc=test
objectClass: organizationalUnit

dn: cn=admins,ou=Groups,dc=test
objectClass: posixGroup
gidNumber: 5000
memberUid: ann
${['ann', 'bob', 'reader'].map((name) => `\ndn: uid=${name},dc=test\nobjectClass: account\nobjectClass: simpleSecurityObject\nuserPassword: ${name}-pw\n`).join('')}`;

async function startDirectory(t, fleet, certificate) {
  const [slapd, slapadd, group, port] = [
    needProgram(t, 'slapd'),
    needProgram(t, 'slapadd'),
    new Group(),
    await freePort(),
  ];
  const schemas = ['core', 'cosine', 'nis'].map((name) => `include /etc/ldap/schema/${name}.schema`);
  const tls = [`TLSCertificateFile ${certificate.file}`, `TLSCertificateKeyFile ${certificate.settings.ssl_key}`];
  // A name with an empty password then binds, as it does in Active Directory.
  const database = [
    'allow bind_anon_dn',
    'modulepath /usr/lib/ldap',
    'moduleload back_mdb',
    'database mdb',
    'suffix dc=test',
    'directory @/ldap',
  ];
  fleet.write({ 'slapd.conf': `${[...schemas, ...tls, ...database].join('\n')}\n` });
  mkdirSync(fleet.path('ldap'));
  execFileSync(slapadd, ['-f', fleet.path('slapd.conf')], { input: DIRECTORY });
  group.serve(slapd, ['-d', '0', '-f', fleet.path('slapd.conf'), '-h', `ldap://127.0.0.1:${port}`]);
  fleet.groups.push(group);
  await until(() => isListening(port));
  return { port, group };
}

describe.concurrent('a login', () => {
  test('by OpenLDAP finds the user and the groups, and takes no name as a filter', async (t) => {
    const fleet = new Fleet(t);
    const certificate = makeCertificate(t, fleet);
    const { port, group } = await startDirectory(t, fleet, certificate);
    const start = async (name, own) => {
      const ldap = Object.entries({ server: '127.0.0.1', port, basedn: 'dc=test', ...own }).map(([key, value]) => [
        `auth.ldap.${key}`,
        value,
      ]);
      const acl = { external_auth: { ldap: { 'admins%': ['.*'], 'b*': ['test.ping'] } }, ca_bundle: certificate.file };
      return new Api(
        await (
          await fleet.master({ ...(await apiSettings()), ...acl, ...Object.fromEntries(ldap) }, name)
        )
          .start()
          .ready(),
      );
    };
    const apis = await Promise.all([
      start('searching', {
        binddn: 'uid=reader,dc=test',
        bindpw: 'reader-pw',
        filter: 'uid={{ username }}',
        starttls: true,
      }),
      start('direct', { binddn: 'uid={{username}},dc=test' }),
    ]);
    for (const api of apis) {
      expect((await attempt(api, 'ldap', 'ann', 'ann-pw')).body.perms).toEqual(['.*']);
      expect((await attempt(api, 'ldap', 'bob', 'bob-pw')).body.perms).toEqual(['test.ping']);
      for (const [name, password] of [
        ['bob', 'ann-pw'],
        ['bob', ''],
        ['b*', 'bob-pw'],
        ['bob)(uid=*', 'bob-pw'],
        ['bob,dc=test', 'bob-pw'],
        ['reader', 'reader-pw'],
      ])
        expect((await attempt(api, 'ldap', name, password)).status, name).toBe(401);
    }
    await group.killAll();
    expect((await attempt(apis[0], 'ldap', 'ann', 'ann-pw')).body).toMatchObject({
      status: 503,
      error: { code: 'login.unavailable' },
    });
    await apis[0].master.logged(/ldap login of ann from 127.0.0.1 could not be checked: .*ECONNREFUSED/);
  });

  test("by file takes what Apache's htpasswd writes", async (t) => {
    const [program, fleet, password] = [needProgram(t, 'htpasswd'), new Fleet(t), 'grüß:me'];
    const entry = (kind) => execFileSync(program, [`-nb${kind}`, kind, password], { encoding: 'utf8' });
    fleet.write({ users: ['B', 'm', 's'].map(entry).join('').replaceAll('\n', '\r\n') });
    const file = { '^filename': fleet.path('users'), '^filetype': 'htpasswd', '*': ['test.ping'] };
    const api = new Api(
      await (await fleet.master({ ...(await apiSettings()), external_auth: { file } })).start().ready(),
    );
    for (const name of ['B', 'm', 's'])
      expect(
        [(await attempt(api, 'file', name, password)).status, (await attempt(api, 'file', name, 'gruß:me')).status],
        name,
      ).toEqual([200, 401]);
  });

  test('is limited after ten failures, also when they come at once, for that user and address alone', async (t) => {
    const users = { ann: ['.*'], bob: ['.*'] };
    const { api } = await startApi(t, { users, ids: [], master: { trusted_proxies: ['127.0.0.1'] } });
    const guesses = await Promise.all(
      Array.from({ length: 30 }, (_, n) => attempt(api, 'sharedsecret', 'ann', `guess${n}`)),
    );
    expect(guesses.filter(({ status }) => status === 401)).toHaveLength(10);
    const { body, headers } = await attempt(api, 'sharedsecret', 'ann', PASSWORD);
    expect([body.status, body.error.code, Number(headers.get('retry-after')) > 200]).toEqual([
      429,
      'login.limited',
      true,
    ]);
    expect((await attempt(api, 'sharedsecret', 'ann', PASSWORD, { 'x-forwarded-for': '192.0.2.7' })).status).toBe(200);
    const honest = await Promise.all(Array.from({ length: 30 }, () => attempt(api, 'sharedsecret', 'bob', PASSWORD)));
    expect(new Set(honest.map(({ status }) => status))).toEqual(new Set([200]));
  });

  test('by cookie serves no other site, and expires', async (t) => {
    const server = {
      cors_origin: ['https://dash.example'],
      api_acl: { users: { ops: ['127.0.0.0/8'], '*': ['192.0.2.7'] } },
    };
    const { master, api } = await startApi(t, { users: { '*': ['.*'] }, server, ids: [] });
    const set = (await attempt(api, 'sharedsecret', 'ops', PASSWORD)).headers.get('set-cookie');
    expect(set).toMatch(/HttpOnly; SameSite=Strict/);
    const from = (headers) => api.send('POST', '/hook/x', {}, { cookie: set.split(';')[0], ...headers });
    for (const headers of [
      {},
      { origin: api.url },
      { 'sec-fetch-site': 'same-origin' },
      { origin: 'https://dash.example' },
    ])
      expect((await from(headers)).status).toBe(200);
    for (const headers of [
      { origin: 'https://other.example' },
      { origin: 'null' },
      { 'sec-fetch-site': 'same-site' },
    ]) {
      const { status, headers: replied } = await from(headers);
      expect([status, replied.get('access-control-allow-origin')]).toEqual([403, null]);
      expect((await attempt(api, 'sharedsecret', 'ops', PASSWORD, headers)).status).toBe(403);
    }
    expect((await attempt(api, 'sharedsecret', 'ann', PASSWORD)).body.error.message).toMatch(/api_acl/);
    expect((await attempt(api, 'sharedsecret', 'Ops', PASSWORD)).status).toBe(200);

    await master.stop();
    await master.configure({ token_expire: 1 }).start().ready();
    expect((await from({})).status).toBe(200);
    const brief = await api.as('ops');
    await until(async () => (await brief.send('GET', '/api/v1/session')).status === 401);
  });
});
