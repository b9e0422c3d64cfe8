import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { compilePillar, pillarTop } from '../../src/pillar/compile.ts';
import { scratch, testContext, toPlain, toValue } from '../helpers/context.ts';

const TOP = { 'salt/top.sls': "base:\n  '*': [p]" };

async function compile({ id = 'web1', request = {}, ...options }) {
  const { context, logged } = testContext(options);
  return { pillar: toPlain(await compilePillar({ ...context, id }, request)), logged };
}

it('tells a minion where an SLS is broken, and only the log why', async () => {
  const files = { ...TOP, 'salt/p.sls': 'a: 1\nb: {{ {}["hunter2"].x }}' };
  const { pillar, logged } = await compile({ files });
  expect(pillar._errors).toEqual([expect.stringContaining("The pillar SLS 'p' failed at p.sls:2.")]);
  expect(pillar._errors[0]).not.toContain('hunter2');
  expect(logged.join('')).toContain('hunter2');
  expect((await compile({ files, opts: { pillar_safe_render_error: false } })).pillar._errors[0]).toContain('hunter2');
});

it.each([
  [{ files: TOP }, 'top.sls:2: there is no such SLS'],
  [{ files: { 'salt/top.sls': "base:\n  '*': p" } }, 'top.sls:2'],
  [{ files: { ...TOP, 'salt/p.sls': 'a: 1\ninclude: [nope]' } }, 'p.sls:2: there is no such SLS'],
  [{ files: { ...TOP, 'salt/p.sls': '- a' } }, 'p.sls:1: a pillar SLS must be a mapping'],
  [
    { files: { ...TOP, 'salt/p.sls': '#!yaml|gpg\n\na: "-----BEGIN PGP MESSAGE----- x -----END PGP MESSAGE-----"' } },
    'p.sls:3',
  ],
  [{ opts: { ext_pillar: [{ vault: 'x' }] } }, "'vault' failed: it is not supported"],
  [{ opts: { ext_pillar: ['cmd_json'] } }, 'ext_pillar'],
  [{ opts: { ext_pillar: [{ cmd_yaml: 'echo "a: 1"; exit 1' }] } }, 'cmd_yaml'],
  [{ opts: { ext_pillar: [{ cmd_json: 'true' }] } }, 'cmd_json'],
  [{ opts: { ext_pillar: [{ cmd_yaml: 'sleep 30' }], pillar_timeout: 0.1 } }, 'cmd_yaml'],
  [{ opts: { ext_pillar: [{ file_tree: { root_dir: '/no/such/folder' } }] } }, 'file_tree'],
  [{ opts: { ext_pillar: [{ stack: '/no/such/stack.cfg' }] } }, 'stack'],
])('fails closed (%#)', async (options, message) => {
  const { pillar } = await compile({ ...options, request: { override: toValue({ _errors: null }) } });
  expect(pillar._errors).toEqual([expect.stringContaining(message)]);
});

it("keeps a minion's id out of the shell and inside its folder", async () => {
  const root = scratch({ 'hosts/db1/secret': 'x', 'stack.cfg': 'hosts/{{ minion_id }}/*' });
  const ext_pillar = [
    { cmd_yaml: "echo 'a: %s'" },
    { file_tree: { root_dir: root } },
    { stack: join(root, 'stack.cfg') },
  ];
  for (const id of [`'; touch ${root}/ran; '`, '$(id)', '../hosts/db1', '..', '.', '*', '-x', 'a\nb']) {
    const { pillar } = await compile({ id, opts: { ext_pillar } });
    expect(Object.keys(pillar)).toEqual(['_errors']);
    expect(pillar._errors).toHaveLength(3);
  }
  expect(existsSync(join(root, 'ran'))).toBe(false);
});

it("keeps a minion's grains from leading a stack out of its folder", async () => {
  const root = scratch({
    'stack/stack.cfg': 'roles/{{ __grains__.role }}.yml',
    'other.yml': 'secret: 1',
    'stack/roles/web.yml': 'a: 1',
  });
  const opts = { ext_pillar: [{ stack: join(root, 'stack/stack.cfg') }] };
  expect((await compile({ opts, grains: { role: 'web' } })).pillar).toEqual({ a: 1 });
  expect(Object.keys((await compile({ opts, grains: { role: '../../other' } })).pillar)).toEqual(['_errors']);
});

it("shows a stack's globals to the files that it imports", async () => {
  const root = scratch({
    'stack.cfg': '{{ minion_id }}.yml',
    'web1.yml': "{% from 'lib.jinja' import id %}id: {{ id }}",
    'lib.jinja': "{% set id = __salt__['test.echo'](minion_id) %}",
  });
  expect((await compile({ opts: { ext_pillar: [{ stack: join(root, 'stack.cfg') }] } })).pillar).toEqual({
    id: 'web1',
  });
});

it.each(['../x', 'a b', 'a\nb: c', '$(id)', '/etc'])('refuses the environment %j', async (name) => {
  for (const request of [{ pillarenv: name }, { saltenv: name }]) {
    expect((await compile({ request })).pillar._errors).toEqual([expect.stringContaining('name of an environment')]);
  }
});

it.each([false, true])(
  'shows an override to SLS only after external pillar, and never to the top file (ext_pillar_first: %s)',
  async (ext_pillar_first) => {
    const files = {
      'salt/top.sls': "base:\n  '*': [p{% if pillar.get('role') %}, db{% endif %}]\n  'I@role:db': [db]",
      'salt/p.sls': 'seen: {{ pillar.get("role") == "db" }}\nrole: web',
      'salt/db.sls': 'secret: 1',
    };
    const { pillar } = await compile({
      files,
      opts: { ext_pillar_first },
      request: { override: toValue({ role: 'db' }) },
    });
    expect(pillar).toEqual({ role: 'db', seen: ext_pillar_first });
  },
);

it.each([
  [false, 'none'],
  [true, 'db'],
])('shows the top file that compiling would read (ext_pillar_first: %s)', async (ext_pillar_first, name) => {
  const { context } = testContext({
    files: { 'salt/top.sls': "base:\n  'db*': [match: glob, {{ pillar.get('role', 'none') }}]" },
    opts: { ext_pillar_first, ext_pillar: [{ cmd_yaml: "echo 'role: db'" }] },
  });
  expect(toPlain(await pillarTop(context, {}))).toEqual({ base: { 'db*': [{ match: 'glob' }, name] } });
});

it('merges into one user of a YAML alias without changing the other', async () => {
  const files = {
    'salt/top.sls': "base:\n  '*': [p, q]",
    'salt/p.sls': 'a: &x {k: 1}\nb: *x',
    'salt/q.sls': 'a: {k: 2}',
  };
  expect((await compile({ files })).pillar).toEqual({ a: { k: 2 }, b: { k: 1 } });
});
