import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkTree } from '../../src/doctor/tree/index.ts';
import { scratch, writeFiles } from '../helpers/context.ts';

const isAt = (one, other) => ['kind', 'file', 'line'].every((key) => one[key] === other[key]);

/** A line that ends with `#! KIND TEXT` must get that finding, and no other line may get one that fails the check. */
async function expectMarked(files, { roles = ['minion'], save = (text) => text } = {}) {
  const wanted = [];
  const root = scratch({ 'etc/.keep': '', 'salt/empty.sls': '', 'pillar/.keep': '' });
  for (const [file, text] of Object.entries(files)) {
    const lines = text.split('\n').map((line, index) => {
      const [, rest = line, kind, part] = /^(.*?) *#! (\w+) (.*)$/.exec(line) ?? [];
      if (kind) wanted.push({ kind, file: join(root, file), line: index + 1, part });
      return rest;
    });
    writeFiles(root, { [file]: save(lines.join('\n')) });
  }
  const request = {
    configDir: join(root, 'etc'),
    roles,
    fileRoots: [join(root, 'salt')],
    pillarRoots: [join(root, 'pillar')],
  };
  const { findings } = await checkTree(request);
  const isFound = ({ part, ...place }) => findings.some((each) => isAt(each, place) && each.message.includes(part));
  expect(wanted.filter((each) => !isFound(each))).toEqual([]);
  const isMarked = (finding) => wanted.some((each) => isAt(each, finding));
  expect(findings.filter((each) => each.kind !== 'unjudged' && !isMarked(each))).toEqual([]);
}

const MISTAKES = {
  'salt/top.sls': `base:
  '*':
    - web
    - db
    - webb #! mistake Did you mean 'web'?
  db1: db #! mistake must have a list of SLS
  'G@role:x and': #! mistake and
    - web`,
  'salt/web/init.sls': `{% set root = tpldir.split('/')[0] %}
{% from root ~ '/map.jinja' import web %}
{% from root ~ '/gone.jinja' import other %} #! mistake 'web/gone.jinja' was not found
include:
  - .sites
nginx:
  pkg.installed:
    - name: {{ web.package }}
  service.running:
    - enabled: True #! mistake Did you mean 'enable'?
    - watch:
      - file: /etc/nginx.conf
      - file: /etc/ngnix.conf #! mistake Did you mean '/etc/nginx.conf'?
      - cmd: nginx #! mistake Did you mean 'pkg: nginx'?
      - sls: nothing #! mistake no SLS matches 'nothing'
/etc/nginx.conf:
  file.managed:
    - source: salt://{{ root }}/nginx.cnf #! mistake Did you mean 'nginx.conf'?
    - makedirs: True
    - template: jinja
    - dirmode: 755 #! mistake Did you mean 'dir_mode'?
link:
  file.symlink: [name: /a] #! mistake 'target' is missing
count:
  file.replace: [pattern: a, repl: b, count: many] #! mistake must be a whole number
shared: test.nop`,
  'salt/web/map.jinja': `{% set web = salt['grains.filter_by']({'Debian': {}}) %}`,
  'salt/web/nginx.conf': '',
  'salt/web/sites.sls': `extend:
  nowhere: #! mistake 'extend' names 'nowhere'
    file: [mode: 600]
bare:
  cmd.run: #! mistake has no arguments`,
  'salt/db.sls': `shared: test.nop #! mistake conflicting ID 'shared'`,
  'salt/mail/init.sls': `include:\n  - .relay #! mistake no SLS matches 'mail.relay'`,
  'salt/jinja.sls': `a: test.nop\n{% if x %} #! mistake needs 'endif'\nb: test.nop`,
  'salt/yaml.sls': `{{ x }}: test.nop\nb:\n  cmd.run:\n    - name: echo a: b #! mistake is not allowed here`,
  'salt/twice.sls': `a: test.nop\n{{ x }}: test.nop\na: test.nop #! mistake conflicting ID 'a'`,
  'pillar/top.sls': `base:\n  '*':\n    - users\n    - gone #! mistake no SLS matches 'gone'\n  web1:\n    - ignore_missing: True\n    - optional`,
  'pillar/users.sls': `include:\n  - lost #! mistake no SLS matches 'lost'`,
};

describe('likely mistakes', () => {
  test.each([
    ['as they are', (text) => text],
    ['with a byte order mark and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}\r\n`],
  ])('are found at their lines, in files saved %s', (_, save) => expectMarked(MISTAKES, { save }));

  test('a file that is not UTF-8 is named', async () => {
    const save = (text) => Buffer.from(text, 'latin1');
    const files = {
      'salt/a.sls': 'a: test.nop\n# café #! mistake not UTF-8',
      'salt/b.sls': '/b: {file.recurse: [source: salt://site, template: jinja]}',
      'salt/site/logo.png': '\x89PNG\0{{',
      'salt/site/plain.txt': 'café',
      'salt/site/page.txt': '{{ 1 }} café #! mistake not UTF-8',
    };
    await expectMarked(files, { save });
  });
});

test('what Brine cannot run is found in every branch, macro and template', async () => {
  await expectMarked({
    'salt/a.sls': `{% from 'macros.jinja' import pool %}
{% if pillar.a %}
one: test.nop
{% elif salt['boto_vpc.describe']() %} #! unsupported no module 'boto_vpc'
one:
  file.manged: [] #! unsupported Did you mean 'managed'?
{% else %}
{% for each in x | select('prime') %} #! unsupported no test 'prime'
one-{{ each | shout }}: #! unsupported no filter 'shout'
  file.managed:
    - source: salt://motd
    - template: jinja
    - selinux: {seuser: a} #! unsupported 'selinux' is not supported
{% endfor %}
{% endif %}
{{ pool('tank') }}
two:
  module.run:
    - s3.get: [] #! unsupported s3.get
    - file.touch:
      - name: /a
      - mtiem: 5 #! unsupported Did you mean 'mtime'?
three:
  file.managed: [source: 'salt://motd', template: mako] #! unsupported 'mako'
{% if grains.os_family in ['Windows', 'MacOS'] %}
four: chocolatey.installed #! elsewhere for Windows
{% endif %}`,
    'salt/macros.jinja': `{% macro pool(name) %}\n{{ name }}:\n  zpool.present: [] #! unsupported zpool.present\n{% endmacro %}`,
    'salt/motd': `{{ salt.pillar.get('a', defualt=1) }} #! unsupported Did you mean 'default'?`,
    'salt/files/chosen-at-run-time': `{{ salt['vault.read']('a') }} #! unsupported vault.read`,
    'salt/objects.sls': '#!pyobjects #! unsupported pyobjects',
    'salt/_renderers/own.py': ' #! unsupported _renderers',
    'salt/reactor/start.sls':
      'a: #! unsupported cloud.create\n  runner.cloud.create: []\nb:\n  local.state.apply: [tgt: x]',
    'pillar/a.sls':
      'beacons:\n  load: []\n  wtmp: [] #! unsupported wtmp\nmine_functions:\n  ips: [mine_function: network.ip_addrs]',
  });
});

test('features that only an argument names are found', async () => {
  await expectMarked({
    'salt/a.sls': `guarded:
  cmd.run:
    - unless:
      - fun: file.file_exists
      - fun: zfs.exists #! unsupported zfs.exists
    - onlyif:
      - test -e /a
      - {fun: file.file_exsts} #! unsupported Did you mean 'file_exists'?
    - cwd: __slot__:salt:vault.read({{ path }}).home #! unsupported vault.read
    - env: [A: '__slot__:salt:s3.get(a)', B: '__slot__:salt:test.echo(b)'] #! unsupported s3.get
packed:
  file.serialize: [serializer: msgpack] #! unsupported 'msgpack'
plain:
  file.serialize: [formatter: JSON]`,
    'salt/steps.sls': `states:
  salt.state:
    - tgt: web1
    - sls: a, gone #! mistake no SLS matches 'gone'
    - ret: syslog,mongo #! unsupported mongo
key.accept: salt.wheel
config.apply: salt.wheel #! unsupported config.apply
both:
  salt.parallel_runners:
    - runners: {manage.up: [], new: [name: cloud.create]} #! unsupported cloud.create`,
    'salt/reactor.sls': 'a:\n  wheel.key.key_str: []\nb: #! unsupported file_roots.write\n  wheel.file_roots.write: []',
    'etc/minion': 'secrets: {driver: vault} #! unsupported vault\nosenv: {driver: env}\nshop: {driver: postgres}',
  });
});

test('a source of the wrong kind is found, and so are faults in a folder of templates', async () => {
  await expectMarked({
    'salt/a.sls': `a: {file.managed: [source: 'salt:/files/motd']} #! mistake Did you mean 'salt://files/motd'?
b: {file.managed: [source: files/motd]} #! mistake Did you mean 'salt://files/motd'?
c: {file.managed: [source: 'salt://files']} #! mistake is a folder
d: {file.recurse: [source: 'salt://files/motd']} #! mistake is a file
e: {file.recurse: [source: 'salt://files', template: jinja]}
f: {file.recurse: [source: 'salt://mixed', template: jinja, exclude_pat: '*.go']}
g: {file.managed: [source: /files/motd]}
salt://gone: cron.file #! mistake salt://gone does not exist`,
    'salt/files/motd': '{{ a | shout }} #! unsupported shout',
    'salt/mixed/page.go': '{{ .Title }}',
    'pillar/top.sls': "base: {'*': [users]}",
    'pillar/users.sls': '- ann #! mistake must be a mapping',
    'pillar/data.sls': '- bob',
  });
});

test('every unsupported setting is listed, not only the first', async () => {
  const master = `engines: [slack: {}] #! unsupported engines
fips_mode: True #! unsupported fips_mode
ext_pillar:
  - cmd_yaml: cat /etc/a
  - own: {}
  - mongo: {} #! unsupported mongo
event_return: [syslog, elasticsearch] #! unsupported elasticsearch
auto_acept: True #! mistake Did you mean 'auto_accept'?
worker_threads: 5
reactor: #! mistake salt://gone.sls
  - start: [salt://gone.sls]`;
  await expectMarked({ 'etc/master': master, 'salt/_pillar/own.py': 'def ext_pillar(): pass' }, { roles: ['master'] });
});

test('an external pillar that would stop every run is a mistake', async () => {
  const master = `ext_pillar: #! mistake 'SOURCE: ARGUMENTS'
  - git main /srv/a
  - git:
    - main /srv/b:
      - rot: pillar #! mistake Did you mean 'root'?`;
  await expectMarked({ 'etc/master': master }, { roles: ['master'] });
});

test("a tree's own code counts, and its imports are checked", async () => {
  await expectMarked({
    'salt/_modules/shop_linux.py': `"""Unlike
import salt.cloud
"""
import os, salt.utils.files
import salt.utils.event #! unsupported salt.utils.event
from salt.exceptions import (CommandExecutionError, NoSuchError) #! unsupported NoSuchError
from salt.modules.cmdmod import run
try:
    import salt.utils.vault #! unjudged salt.utils.vault
except ImportError:
    pass
__virtualname__ = "shop"
def __virtual__(): return __virtualname__
def url():
    salt.utils.files.fopen("a")  # salt.utils.nothing
    salt.utils.files.wait_lock("a") #! unsupported wait_lock
    __salt__["cmd.run"](__utils__["path.which"]("a"))
    __running__["a"] #! unsupported __running__
    return __salt__["zfs.list"]() #! unsupported zfs.list`,
    'salt/_states/shop.py': 'def opened(name): pass',
    'salt/a.sls': `{{ salt['shop.url']() }}:
  shop.opened: [anything: 1]
b: shop.closed #! unsupported shop.closed`,
  });
});

test('the idioms of formulas raise no alarm', async () => {
  await expectMarked({
    'salt/app/init.sls': `{%- from './macros.sls' import arguments %}
{%- import_yaml tpldir ~ '/defaults.sls' as defaults %}
{%- if grains.os == 'Debian' %}
app:
  pkg.installed: [fromrepo: a]
{%- endif %}
{%- if grains.os == 'Fedora' %}
app:
  pip.installed: [bin_env: a]
{%- endif %}
repository:
  pkgrepo.managed:
    {{- arguments(defaults) }}
list:
  file:
    {%- if defaults.on %}
    - managed
    {%- else %}
    - absent
    {%- endif %}
    - contents: salt://only-text
    - require:
      {%- if defaults.a %}
      - pkg: app
      {%- endif %}
{%- for name in defaults.sites %}
site-{{ name }}:
  file.managed:
    - source: [salt://app/{{ name }}, salt://app/none] #! unjudged computed
    - template: jinja
    - port: 80
    - mode: __slot__:salt:test.echo(600)
{%- endfor %}
service:
  service.{{ defaults.state }}: #! unjudged computed
    - watch:
      - file: site-shop #! unjudged only a computed state
      - file: li*
link:
  file.symlink:
    {{ defaults.link | yaml }}
database:
  postgres_database.present: [template: template0]
{%- if grains['saltversioninfo'] < [2015, 8] %}
old: git.config
{%- endif %}
{%- if 'zfs.list' in salt %}{% do salt['zfs.list']() %}{% endif %}`,
    'salt/app/macros.sls': '{% macro arguments(d) %}{% for k in d %}\n    - {{ k }}: 1{% endfor %}{% endmacro %}',
    'salt/app/defaults.sls': 'sites: [shop]',
    'salt/test/pillar.sls': 'app: #! unjudged do not look like states\n  sites: {shop: 1}',
    'salt/other.sls': 'repository: test.nop',
    'salt/steps.sls': 'web:\n  salt.state: [tgt: web1, sls: app]',
    'pillar/anchor.sls': 'a: &net 10.0.0.0/8',
    'pillar/alias.sls': "{% include 'anchor.sls' %}\nb: *net",
  });
});

test('states are checked also where the pillar root holds them, and pillar inside the states is not', async () => {
  const root = scratch({ 'salt/a.sls': 'a: {zfs.promoted: []}', 'salt/pillar/b.sls': 'b: {net.port: [80]}' });
  const topics = async (pillar) => {
    const request = {
      configDir: root,
      roles: ['minion'],
      fileRoots: [join(root, 'salt')],
      pillarRoots: [join(root, pillar)],
    };
    return (await checkTree(request)).findings.map(({ topic }) => topic);
  };
  expect(await topics('.')).toContain('state zfs.promoted');
  expect(await topics('salt/pillar')).toEqual(['state zfs.promoted']);
});

describe('the command', () => {
  const doctor = (cwd, ...words) =>
    spawnSync(join(import.meta.dirname, '../../bin/brine-doctor'), ['tree', '-c', 'etc', ...words], {
      cwd,
      encoding: 'utf8',
    });

  test('runs nothing, writes nothing, and ends with a verdict', () => {
    const root = scratch();
    writeFiles(root, {
      'etc/minion': `root_dir: ${root}/root\nfile_roots: {base: [${root}/salt]}\npillar_roots: {}\next_pillar: [cmd_yaml: touch ${root}/ran]`,
      'salt/a.sls': `{% do salt['cmd.run']('touch ${root}/ran') %}a:\n  cmd.run: [cwd: '__slot__:salt:file.touch(${root}/ran)']`,
      'salt/b.sls': `#!py\nopen('${root}/ran', 'w')`,
      'salt/_grains/a.py': `open('${root}/ran', 'w')`,
    });
    const before = readdirSync(root, { recursive: true });
    const { status, stdout } = doctor(root);
    expect(stdout).toMatch(/\nClean: .* in 2 SLS files; 1 place not judged\.\n$/);
    expect([status, existsSync(join(root, 'ran'))]).toEqual([0, false]);
    expect(readdirSync(root, { recursive: true })).toEqual(before);
  });

  test('checks the options of git remotes, and does not call states clean that it has not seen', () => {
    const root = scratch({ 'salt/_modules/a.py': '' });
    const settings = `file_roots: {base: [${root}/salt]}\npillar_roots: {}\nfileserver_backend: [roots, gitfs]`;
    writeFiles(root, { 'etc/minion': `${settings}\ngitfs_remotes:\n  - /a: [mountpont: x]` });
    expect(doctor(root)).toMatchObject({ status: 1, stderr: expect.stringContaining('Git remotes are not fetched') });
    writeFiles(root, { 'salt/a.sls': 'a: test.nop' });
    expect(doctor(root)).toMatchObject({ status: 1, stdout: expect.stringContaining('minion:5: a git remote has no') });
  });

  test('fails for a finding, and for a folder without states', () => {
    const root = scratch({ 'etc/minion': 'pillar_roots: {}', 'salt/a.sls': 'a: test.nop\nb: zfs.promoted' });
    const { status, stdout } = doctor(root, 'salt', '--out=json');
    const findings = [{ kind: 'unsupported', topic: 'state zfs.promoted', file: 'salt/a.sls', line: 2 }];
    expect([status, JSON.parse(stdout)]).toMatchObject([1, { ok: false, sls_files: 1, findings }]);
    expect(doctor(root, 'etc')).toMatchObject({ status: 1, stderr: expect.stringContaining('there is no SLS file') });
    expect(doctor(root, 'none')).toMatchObject({ status: 1, stderr: expect.stringContaining('none is not a folder') });
  });
});
