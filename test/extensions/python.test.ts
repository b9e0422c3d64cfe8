import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withExtensions } from '../../src/extensions/index.ts';
import { pythonSources } from '../../src/extensions/python/sources.ts';
import { dumpLine, Lines, loadLine } from '../../src/extensions/python/wire.ts';
import { repr } from '../../src/lang/repr.ts';
import { Dict, float, int, tuple } from '../../src/lang/values.ts';
import { compilePillar } from '../../src/pillar/compile.ts';
import { isRunning, until } from '../helpers/processes.ts';
import { askPython } from '../helpers/python.ts';
import { synced } from './helpers.ts';

const PYTHON = new URL('../../python/', import.meta.url).pathname;
const GOOD = { '_modules/good.py': 'def hello():\n    return "hi"\n' };

test('the bundle holds every Python file', () => {
  const files = readdirSync(PYTHON, { recursive: true }).filter((path) => path.endsWith('.py'));
  expect([...Object.keys(pythonSources([])), '_brine/boot.py'].sort()).toEqual(files.sort());
});

// mypy lets these pass, whatever version it is told.
test('no generic type is evaluated that Python 3.8 cannot subscript', () => {
  const source = `import ast
def evaluated(node):
    yield node
    for name, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and name not in ("annotation", "returns"):
                yield from evaluated(child)
def answer(text):
    nodes = list(evaluated(ast.parse(text)))
    imports = [each for each in nodes if isinstance(each, ast.ImportFrom) and each.module.startswith("collections")]
    new = {"dict", "list", "set", "tuple", "type", *(name.name for each in imports for name in each.names)}
    return [each.lineno for each in nodes if isinstance(each, ast.Subscript) and getattr(each.value, "id", "") in new]`;
  const files = Object.entries(pythonSources([]));
  const lines = askPython(
    source,
    files.map(([, text]) => [text]),
  );
  expect(files.flatMap(([path], index) => (lines[index].length > 0 ? [`${path}:${lines[index]}`] : []))).toEqual([]);
});

test('values come back from Python as they went, however the stream is cut', () => {
  const scalar = fc.oneof(
    fc.constantFrom(null, true, false),
    fc.bigInt().map(int),
    fc.integer(),
    fc.double().map(float),
    fc.string({ unit: 'binary' }),
    fc.uint8Array(),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      scalar,
      fc.array(tie('value'), { maxLength: 4 }),
      fc.array(tie('value'), { maxLength: 4 }).map(tuple),
      fc
        .array(fc.tuple(fc.oneof(fc.string(), fc.integer(), fc.constantFrom('__proto__', 'int', '1')), tie('value')), {
          maxLength: 4,
        })
        .map((pairs) => new Dict(pairs)),
    ),
  }));
  const values = fc.sample(value, { numRuns: 500, seed: 7 });
  const echo =
    'import sys\nfrom _brine import wire\nfor line in sys.stdin.buffer: sys.stdout.buffer.write(wire.dump(wire.load(line)))';
  const output = execFileSync('python3', ['-B', '-c', echo], { cwd: PYTHON, input: values.map(dumpLine).join('') });
  const [lines, back] = [new Lines(), []];
  for (let at = 0; at < output.length; at += 37) back.push(...lines.add(output.subarray(at, at + 37)).map(loadLine));
  expect(repr(back)).toBe(repr(values));
});

describe('a faulty module fails only its own calls, and is named with its line', () => {
  const body = (line) => `import ctypes, os, time\ndef go():\n    ${line}\n`;
  test.each([
    ['a failed import', '\nimport no_such_library\ndef go(): pass', 'extension.failed', ':2: ModuleNotFoundError'],
    ['bad syntax', 'def go():\n    return (1 +\n\n\ndef x(:', 'extension.failed', /:\d: SyntaxError/],
    ['an exception', body('1 / 0'), 'extension.failed', ':3: ZeroDivisionError'],
    ['sys.exit', body('raise SystemExit(3)'), 'extension.failed', ':3: SystemExit'],
    [
      'a refusal',
      'from salt.exceptions import *\ndef go(): raise SaltInvocationError("no")',
      'argument.invalid',
      ':2: no',
    ],
    ['a failed call of Brine', body('__salt__["file.read"]("/no/such")'), 'file.not_found', ':3: '],
    ['a result that holds itself', body('a = []; a.append(a); return a'), 'extension.failed', ':2: RecursionError'],
    ['an exit', body('os._exit(9)'), 'extension.crashed', ':2: Python ended with status 9'],
    ['a segmentation fault', body('ctypes.string_at(0)'), 'extension.crashed', ':3: Python ended by SIGSEGV'],
    ['noise on the channel', body('os.write(3, b"noise\\n")'), 'extension.crashed', ':2: Python sent'],
    ['a hang', body('time.sleep(600)'), 'extension.timeout', ':3: it did not finish within 2 s'],
  ])('%s', async (_, text, code, words) => {
    const { call } = await synced(
      { ...GOOD, '_modules/bad.py': text },
      { opts: { extension_timeout: code === 'extension.timeout' ? 2 : 0 } },
    );
    const { value, code: got } = await call(['bad.go', 'good.hello']);
    expect([got, value['good.hello']]).toEqual([code, 'hi']);
    expect(value['bad.go']).toContain('_modules/bad.py:');
    expect(value['bad.go']).toMatch(words);
  });

  test('a hang while it loads, which other modules do not wait for', async () => {
    const hang = 'import os, time\nopen("@/pid", "w").write(str(os.getpid()))\ntime.sleep(600)\n';
    const { call, root } = await synced({ ...GOOD, '_modules/bad.py': hang }, { opts: { extension_load_timeout: 2 } });
    expect((await call(['good.hello', 'no.such'])).value['good.hello']).toBe('hi');
    expect(existsSync(`${root}/pid`)).toBe(false);
    expect(await call('bad.go')).toMatchObject({
      code: 'extension.timeout',
      value: expect.stringContaining('bad.py:3:'),
    });
    await until(() => !isRunning(Number(readFileSync(`${root}/pid`, 'utf8'))));
  });

  test('a broken replacement, for which the built-in function does not stand in', async () => {
    const { call } = await synced({ '_modules/test.py': 'import nothing\ndef echo(text): pass' });
    expect([(await call('test.echo', ['x'])).code, (await call('test.ping')).value]).toEqual([
      'extension.failed',
      true,
    ]);
  });
});

test('a module that stops waiting for Brine gets the right answers afterwards', async () => {
  const { call } = await synced({
    '_modules/hasty.py': `import signal
def _late(*details): raise TimeoutError("too slow")
def give_up():
    signal.signal(signal.SIGALRM, _late)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    __salt__["cmd.shell"]("until test -e @/go; do sleep 0.05; done; echo >> @/ended; echo late")
def carry_on():
    try:
        give_up()
    except TimeoutError:
        return __salt__["cmd.shell"]("touch @/go; until test $(wc -l < @/ended) = 2; do sleep 0.05; done; sleep 0.2; echo own")`,
    '../ended': '',
  });
  expect((await call(['hasty.give_up', 'hasty.carry_on'])).value).toEqual({
    'hasty.give_up': expect.stringContaining('hasty.py:2: TimeoutError: too slow'),
    'hasty.carry_on': 'own',
  });
});

test('a thread that outlives its call harms neither that call nor the next', async () => {
  const { call, root } = await synced({
    '_modules/busy.py': `import os, threading, time
seen = []
def _work():
    seen.append(__salt__["cmd.shell"]("touch @/asked; sleep 0.3; echo answered"))
    while not os.path.exists("@/idle"): time.sleep(0.02)
    try:
        __salt__["test.ping"]()
    except Exception as error:
        seen.append(str(error))
    open("@/refused", "w").close()
def start():
    threading.Thread(target=_work).start()
    while not os.path.exists("@/asked"): time.sleep(0.02)
    return "started"
def report(): return seen`,
  });
  const wait = [`touch ${root}/idle; until test -e ${root}/refused; do sleep 0.05; done`];
  const { value } = await call(['busy.start', 'cmd.shell', 'busy.report'], [[], wait, []]);
  expect(value).toMatchObject({
    'busy.start': 'started',
    'busy.report': ['answered', expect.stringContaining('has returned')],
  });
});

test('what a module prints or logs goes to the log, and leaves its result whole', async () => {
  const text = `import logging, os\nprint("loading")\ndef go():\n    os.system("echo child")\n    logging.getLogger(__name__).warning("n=%d", 1)\n    return 5`;
  const { call, logged } = await synced({ '_modules/loud.py': text });
  expect((await call('loud.go')).value).toBe(5);
  await until(() => /loading/.test(logged.join()) && /child/.test(logged.join()));
  expect(logged).toContain('[WARNING ] n=1\n');
});

test('a missing interpreter is named, and matters only to Python', async () => {
  const { call, apply } = await synced(
    { ...GOOD, 's.sls': '#!py\ndef run(): return {}' },
    { opts: { extension_python: 'python3-absent' } },
  );
  expect(await call('good.hello')).toMatchObject({
    code: 'extension.no_python',
    value: expect.stringContaining('python3-absent, which is not installed'),
  });
  expect(await apply()).toEqual([expect.stringContaining('s.sls:1: it needs python3-absent')]);
  expect((await call('state.apply', ['s'])).code).toBe('extension.no_python');
  expect((await call('test.ping')).value).toBe(true);
});

test('a missing interpreter is named to the minion whose pillar needs it', async () => {
  const { context } = await synced(
    {
      '_pillar/site.py': 'def ext_pillar(minion_id, pillar): return {}',
      'top.sls': "base: {'*': [s]}",
      's.sls': '#!py',
    },
    { opts: { extension_python: 'python3-absent', file_client: 'local', ext_pillar: [{ site: {} }] } },
  );
  const pillar = await withExtensions(context, (extended) => compilePillar(extended, {}));
  expect(pillar.get('_errors')).toEqual([
    expect.stringContaining('s.sls:1: it needs python3-absent, which is not installed'),
    expect.stringContaining('site.py:1: it needs python3-absent, which is not installed'),
  ]);
});

test('Python starts only for a call that may be its own', async () => {
  const tree = {
    ...GOOD,
    'top.sls': "base: {'*': [s]}",
    's.sls': "{{ 'no.such' in salt }}x: test.nop",
    python: '#!/bin/sh\ntouch @/started',
  };
  const { call, context, root } = await synced(tree);
  execFileSync('chmod', ['+x', `${root}/salt/python`]);
  context.opts.set('extension_python', `${root}/salt/python`);
  expect([(await call('state.apply')).retcode, existsSync(`${root}/started`)]).toEqual([0, false]);
  await call('good.hello');
  expect(existsSync(`${root}/started`)).toBe(true);
});

test('modules call each other directly, wrap built-in functions, and are documented', async () => {
  const { call } = await synced({
    '_utils/shapes/__init__.py': 'from .box import Box',
    '_utils/shapes/box.py': 'class Box:\n    size = 3',
    '_modules/maker.py': 'from shapes import Box\ndef box(): return Box()',
    '_modules/louder.py': `import salt.modules.test
__virtualname__ = "test"
def __virtual__(): return "test.ping" in __salt__ and "maker.box" in __salt__
def echo(text, times=2, *more, **named):
    "Says it again."
    return [salt.modules.test.echo(text) * times, __salt__["maker.box"]().size, more, sorted(named)]
def through_template(): return __salt__["slsutil.renderer"](string="a: {{ salt['test.echo']('x')[0] }}")
def shell(): return __salt__["cmd.run"]("echo a | tr a b")`,
  });
  const { value } = await call(
    ['test.echo', 'test.through_template', 'test.shell', 'sys.doc'],
    [['a', 3, 4], [], [], ['test.echo']],
  );
  expect(value).toMatchObject({
    'test.echo': ['aaa', 3, [4], ['__pub_fun', '__pub_jid', '__pub_pid']],
    'test.through_template': { a: 'xx' },
    'test.shell': 'a | tr a b',
  });
  expect(value['sys.doc']['test.echo']).toMatch(
    /Says it again.*text: a value, required.*times: a value, 2 by default/s,
  );
  expect((await call('test.echo')).code).toBe('argument.invalid');
});

test('a sync lists what changed, removes what is gone, and keeps all on a misspelt environment', async () => {
  const { call, write, root } = await synced({ ...GOOD, '_modules/old.py': '', '_runners/secret.py': '' });
  rmSync(`${root}/salt/_modules/old.py`);
  expect((await write({ '_modules/new.py': '' })).value.modules).toEqual(['modules.new']);
  expect((await call('saltutil.sync_all', [], { saltenv: 'bsae' })).code).toBe('argument.invalid');
  expect((await call('saltutil.list_extmods')).value).toEqual({ modules: ['good', 'new'] });
  await call('saltutil.sync_modules', [], { extmod_blacklist: 'new' });
  expect((await call('saltutil.list_extmods')).value).toEqual({ modules: ['good'] });
});

describe('states', () => {
  test('cannot make a dry run real, for themselves or for the next', async () => {
    const { apply, root } = await synced({
      '_states/rash.py': `def write(name):\n    seen, __opts__["test"] = __opts__["test"], False\n    return dict(__states__["file.managed"](name, contents="x"), comment=str(seen))`,
      's.sls': 'a: {rash.write: [name: @/a]}\nb: {rash.write: [name: @/b]}\nc: {rash.write: [name: /no/such/c]}',
    });
    expect(await apply({ test: true })).toMatchObject({ a: { result: null }, b: { result: null, comment: 'True' } });
    expect(existsSync(`${root}/a`)).toBe(false);
    expect(await apply()).toMatchObject({
      a: { result: true },
      c: { result: false, failure: { code: 'file.not_found' } },
    });
  });

  test('in parallel really overlap, and one that crashes fails alone', async () => {
    const { apply } = await synced({
      '_states/meet.py': `import os, time
def other(name, other):
    open(name, "w").close()
    while not os.path.exists(other): time.sleep(0.02)
    if name.endswith("b"): os._exit(1)
    return {"name": name, "result": True, "changes": {}, "comment": ""}`,
      's.sls':
        'a: {meet.other: [name: @/a, other: @/b, parallel: True]}\nb: {meet.other: [name: @/b, other: @/a, parallel: True]}',
    });
    expect(await apply()).toMatchObject({ a: { result: true }, b: { failure: { code: 'extension.crashed' } } });
  });

  test('fail with a part that they report as failed', async () => {
    const { apply } = await synced({
      '_states/whole.py': `def run(name, ok):
    part = dict(low={"name": "part"}, result=ok, changes={"n": 1}, comment="tried")
    return dict(name=name, result=True, changes={}, comment="all", sub_state_run=[part])`,
      's.sls': 'a: {whole.run: [ok: True]}\nb: {whole.run: [ok: False]}',
    });
    expect(await apply()).toMatchObject({
      a: { result: true, changes: { part: { n: 1 } } },
      b: { result: false, comment: 'all\npart: tried' },
    });
  });

  test('load once an earlier state has installed what they import', async () => {
    const { apply } = await synced({
      '_states/late.py': `import sys\nsys.path.append("@/")\nimport library\ndef ok(name): return dict(name=name, result=True, changes={}, comment=library.word)`,
      's.sls': `early: late.ok\n@/library.py: {file.managed: [contents: 'word = "here"']}\nlater: late.ok`,
    });
    expect(await apply()).toMatchObject({
      early: { failure: { code: 'extension.failed' }, comment: expect.stringContaining('_states/late.py:3') },
      later: { result: true, comment: 'here' },
    });
  });
});

test('a mistake in a Python SLS names its line', async () => {
  const { apply } = await synced({ 's.sls': '#!py\ndef run():\n    return {}["key"]' });
  expect(await apply()).toEqual([expect.stringContaining("s.sls:3: KeyError: 'key'")]);
});
