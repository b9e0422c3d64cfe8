// Python and Brine are two processes, and modules were written for one.
import { statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { expect, test } from 'vitest';
import { withExtensions } from '../../src/extensions/index.ts';
import { compilePillar } from '../../src/pillar/compile.ts';
import { toPlain } from '../helpers/context.ts';
import { synced } from './helpers.ts';

/** What a function with this body returns. */
async function resultOf(body, options = {}) {
  const text = `import os\ndef inner(): return os.environ.get("OWN")\ndef go():\n${body.replace(/^/gm, '    ')}`;
  const made = await synced({ '_modules/own.py': text }, options);
  return { ...made, value: (await made.call('own.go')).value };
}

test("a built-in function's change to an argument reaches Python", async () => {
  const { value } = await resultOf(`import collections
same, marker = collections.OrderedDict(k=1), object()
dest = {"same": same, "marker": marker, "deep": {"a": 1}}
__salt__["defaults.merge"](src={"deep": {"b": 2}, "new": 3}, dest=dest)
untouched = {}
__salt__["defaults.merge"](untouched, {"a": 1}, in_place=False)
return [dest.pop("same") is same, dest.pop("marker") is marker, dest, untouched]`);
  expect(value).toEqual([true, true, { deep: { a: 1, b: 2 }, new: 3 }, {}]);
});

test("a Python function's change to an argument reaches the template, and spares what was only replaced", async () => {
  const { call } = await synced({
    '_modules/own.py': 'def edit(d, items=None):\n    d["old"] = {"b": 2}\n    del d["gone"]\n    items[1:] = [4]',
  });
  const string = `{% set old = {'a': 1} %}{% set d = {'old': old, 'gone': 1} %}{% set items = [1, 2, 3] %}
{% do salt['own.edit'](d, items=items) %}{{ [old, d, items] | json }}`;
  expect((await call('slsutil.renderer', [], { string })).value).toEqual([{ a: 1 }, { old: { b: 2 } }, [1, 4]]);
});

test('a change from a number to a boolean is a change, in both directions', async () => {
  const { call } = await synced({
    '_modules/own.py': `def switch(d): d["a"] = True
def merge():
    d = {"a": 0, "deep": {"b": 1}}
    __salt__["defaults.merge"](d, {"a": False, "deep": {"b": True}})
    return d`,
  });
  expect((await call('own.merge')).value).toEqual({ a: false, deep: { b: true } });
  const string = "{% set d = {'a': 1} %}{% do salt['own.switch'](d) %}{{ d | json }}";
  expect((await call('slsutil.renderer', [], { string })).value).toEqual({ a: true });
});

test('a pillar source may change the pillar that it is given', async () => {
  const { context } = await synced(
    {
      '_pillar/first.py': 'def ext_pillar(minion_id, pillar): return {"sealed": "x", "kept": 1}',
      '_pillar/second.py':
        'def ext_pillar(minion_id, pillar):\n    pillar["open"] = pillar.pop("sealed")\n    return {}',
    },
    { opts: { file_client: 'local', ext_pillar: [{ first: {} }, { second: {} }] } },
  );
  const pillar = await withExtensions(context, (extended) => compilePillar(extended, {}));
  expect(toPlain(pillar)).toEqual({ kept: 1, open: 'x' });
});

test('a default that is not plain data comes back as itself', async () => {
  const { value } = await resultOf(`missing = object()
found = [__salt__["pillar.get"]("no", missing), __salt__["config.get"]("no", default=missing)]
return [each is missing for each in found] + [__salt__["grains.get"]("id", missing)]`);
  expect(value).toEqual([true, true, 'web1']);
});

test('a result that only reads like another argument stays text', async () => {
  const { value } = await resultOf(`import pathlib
return repr(__salt__["cmd.run"]("pwd", cwd=pathlib.Path("/")))`);
  expect(value).toBe("'/'");
});

test("a variable that Brine sets replaces the module's own", async () => {
  const { value } = await resultOf(`os.environ["OWN"] = "first"
__salt__["environ.setval"]("OWN", "second")
return [os.environ["OWN"], __salt__["cmd.run"]("printenv OWN")]`);
  expect(value).toEqual(['second', 'second']);
});

test("a module's environment and umask hold for what it calls, and no longer", async () => {
  const umask = process.umask();
  const { value, root, context } = await resultOf(`import salt.utils.files
os.environ["OWN"] = "set"
del os.environ["HOME"]
with salt.utils.files.set_umask(0o077):
    nested = __salt__["slsutil.renderer"](string="{{ [salt['own.inner']()] | json }}")
    __salt__["file.touch"]("@/secret")
__salt__["file.touch"]("@/open")
__salt__["environ.setval"]("LASTING", "yes")
seen = [__salt__["cmd.run"]("printenv OWN"), __salt__["environ.get"]("HOME", "none"), os.environ["LASTING"]]
del os.environ["OWN"]
return nested + seen + [__salt__["environ.get"]("OWN", "none")]`);
  expect(value).toEqual(['set', 'set', 'none', 'yes', 'none']);
  expect(['secret', 'open'].map((name) => statSync(`${root}/${name}`).mode & 0o777)).toEqual([0o600, 0o666 & ~umask]);
  expect([process.umask(), context.environment.LASTING, context.environment.OWN]).toEqual([umask, 'yes', undefined]);
});

test("a missing file is both the system's error and Salt's", async () => {
  const { value } = await resultOf(`import errno, salt.exceptions
try:
    __salt__["file.read"]("/no/such")
except FileNotFoundError as error:
    return [error.errno == errno.ENOENT, isinstance(error, salt.exceptions.CommandExecutionError), str(error)]`);
  expect(value).toEqual([true, true, expect.stringContaining('/no/such')]);
});

test('`__opts__` has the grains, the pillar, and the user, and its cache folder exists', async () => {
  const { value, context } = await resultOf(
    'return [__opts__["grains"]["id"], __opts__["pillar"] is __pillar__, __opts__["user"]]',
  );
  expect(value).toEqual(['web1', true, userInfo().username]);
  expect(statSync(context.folders.cache).mode & 0o777).toBe(0o700);
});

test("Salt's additions to logging work", async () => {
  const { value, logged } = await resultOf(`import logging
log = logging.getLogger(__name__)
for _ in "ab": log.warning("just once", once=True)
try:
    1 / 0
except ZeroDivisionError:
    log.error("no %s", "luck", exc_info_on_loglevel=logging.INFO)
return logging.TRACE`);
  expect(value).toBe(5);
  expect(logged.filter((line) => /just once|no luck/.test(line))).toEqual([
    '[WARNING ] just once\n',
    '[ERROR   ] no luck\n',
    expect.stringMatching(/^\[INFO.*ZeroDivisionError/s),
  ]);
});

test('a decorator may supply an argument, and a parameter may be positional only', async () => {
  const { call } = await synced({
    '_modules/own.py': `import functools
def _connected(function):
    return functools.wraps(function)(lambda *args, **kwargs: function("link", *args, **kwargs))
@_connected
def query(link, text): return [link, text]
def only(a=1, /, b=2): return [a, b]`,
  });
  expect((await call('own.query', ['x'])).value).toEqual(['link', 'x']);
  expect((await call('own.query', [], { text: 'x' })).value).toEqual(['link', 'x']);
  expect((await call('own.only', [5, 6])).value).toEqual([5, 6]);
});
