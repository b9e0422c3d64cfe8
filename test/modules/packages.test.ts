// The parsers and version rules of pkg, pkgrepo and pip. Running the managers themselves is left to test/system.
import { execFileSync, spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { meetsSpecifiers, parseRequirement } from '../../src/modules/pip/requirements.ts';
import { parseApkPolicy } from '../../src/modules/pkg/apk.ts';
import { parseLocks, parseRows } from '../../src/modules/pkg/dnf.ts';
import { satisfies } from '../../src/modules/pkg/requests.ts';
import { compareDebian, compareRpm } from '../../src/modules/pkg/versions.ts';
import { formatOf } from '../../src/modules/pkgrepo/apt-formats.ts';

const seed = 4;
const lacks = (...argv) => !process.env.BRINE_TEST_ALL && spawnSync(argv[0], argv.slice(1)).status !== 0;
const some = (...choices) => fc.uniqueArray(fc.constantFrom(...choices), { minLength: 1 });
const joined = (...parts) =>
  fc.tuple(...parts.map((choices) => fc.constantFrom(...choices))).map((all) => all.join(''));

test.each([
  ['1:1.5-2', '1.5-2', {}, true],
  ['1:1.5-2', '1.5-2', { ignore_epoch: false }, false],
  ['1:1.5-2', '<2', {}, false],
  ['1:1.5-2', '1.5*', {}, true],
  ['1.50', '1.5.*', {}, false],
  ['1.5', '>=1.2, <2, !=1.4', {}, true],
  ['1.4', '>=1.2, <2, !=1.4', {}, false],
  ['2.0', '1.5', { allow_updates: true }, true],
  ['1.0', '1.5', { allow_updates: true }, false],
])('%s against %s with %j is %s', (actual, wanted, leeway, answer) => {
  expect(satisfies(compareDebian, actual, wanted, leeway)).toBe(answer);
});

test.skipIf(lacks('rpm', '--version'))('RPM versions are ordered as rpm orders them', () => {
  const version = joined(
    ['', '1:'],
    ['1', '01', '10'],
    ['', '.0', '.a', 'a', '.10', '_2'],
    ['', '~rc1', '^git'],
    ['-1', '-2.el9'],
  );
  const pairs = fc.sample(fc.tuple(version, version), { seed, numRuns: 1000 });
  const script = pairs.map(([left, right]) => `print(rpm.vercmp("${left}", "${right}") .. " ")`).join('\n');
  const orders = execFileSync('rpm', ['--eval', `%{lua: ${script}}`], { encoding: 'utf8' })
    .trim()
    .split(' ');
  expect(pairs.map(([left, right]) => `${left} ${right} ${Math.sign(compareRpm(left, right))}`)).toEqual(
    pairs.map((pair, index) => `${pair.join(' ')} ${orders[index]}`),
  );
});

test.skipIf(lacks('/usr/bin/python3', '-c', 'import packaging'))(
  "Python's specifiers are judged as its own library does",
  () => {
    const release = ['1.0', '1.0.0', '1.1', '1.10', '2.0', '1!0.5'];
    const suffixes = [
      ['', '', 'a1', 'b2', 'rc1'],
      ['', '', '.post1'],
      ['', '', '.dev1'],
    ];
    const specifier = fc.oneof(
      joined(['==', '!=', '<', '<=', '>', '>=', '~='], release, ...suffixes),
      joined(['==', '!='], ['1', '1.1'], ['.*']),
    );
    const pairs = fc.sample(fc.tuple(joined(release, ...suffixes), specifier), { seed, numRuns: 3000 });
    const script = `import json, sys
from packaging.specifiers import Specifier
print(json.dumps([Specifier(wanted).contains(actual, prereleases=True) for actual, wanted in json.load(sys.stdin)]))`;
    const answers = JSON.parse(execFileSync('/usr/bin/python3', ['-c', script], { input: JSON.stringify(pairs) }));
    expect(pairs.filter(([actual, wanted], index) => meetsSpecifiers(actual, wanted) !== answers[index])).toEqual([]);
  },
);

test.each([
  ['Django[argon2] >= 4.2, < 5', 'Django', '>= 4.2, < 5'],
  ['git+https://example.test/a.git@v1#egg=demo', 'demo', ''],
  ['demo-1.0-py3-none-any.whl', undefined, ''],
  ['demo; python_version < "3"', undefined, ''],
])('the requirement %s names %s', (text, name, specifiers) => {
  expect(parseRequirement(text)).toEqual({ text, name, specifiers });
});

test.each(['a.list', 'a.sources'])('a source that is written to %s is read back the same', (file) => {
  const source = fc.record({
    type: fc.constantFrom('deb', 'deb-src'),
    options: fc
      .subarray([
        ['arch', 'amd64,i386'],
        ['signed-by', '/k.gpg'],
        ['trusted', 'yes'],
      ])
      .map((pairs) => new Map(pairs)),
    uri: fc.constantFrom('http://u:p@[::1]:80/a/', 'file:/srv', 'mirror+file:/etc/m'),
    dist: fc.constantFrom('stable', 'a/b'),
    comps: some('main', 'non-free'),
    disabled: fc.boolean(),
    comment: fc.constant(''),
  });
  const format = formatOf(file);
  const isKept = (sources) => {
    expect(format.split(format.join(sources.map(format.write))).flatMap((block) => block.sources)).toEqual(sources);
  };
  fc.assert(fc.property(fc.array(source), isKept), { seed });
});

test('taking a source out of a stanza leaves exactly the others, and their key', () => {
  const format = formatOf('a.sources');
  const key = 'Signed-By:\n -----BEGIN PGP PUBLIC KEY BLOCK-----\n .\n abc\n';
  const label = ({ type, uri, dist, options }) => [type, uri, dist, ...options.values()].join(' ');
  const leavesOthers = (types, uris, suites, pick) => {
    const [block] = format.split(
      `Types: ${types.join(' ')}\n# note\nURIs: ${uris.join('\n ')}\nsuites: ${suites.join(' ')}\n${key}`,
    );
    const taken = block.sources[pick % block.sources.length];
    const left = format.split(format.join(format.without(block, taken))).flatMap((each) => each.sources);
    expect([...left, taken].map(label).sort()).toEqual(block.sources.map(label).sort());
  };
  fc.assert(
    fc.property(
      some('deb', 'deb-src'),
      some('file:/a', 'file:/b', 'file:/c'),
      some('x', 'y', 'z'),
      fc.nat(),
      leavesOthers,
    ),
    { seed },
  );
});

test("dnf's rows and locks are read, also where a long name wraps", () => {
  const rows =
    'Available Packages\nlong-name.x86_64\n      1:2.0-1.el9   base\nlib.i686  1-1  base\nlib.src  1-1  source\n';
  expect(parseRows(rows, 'x86_64')).toEqual([
    ['long-name', '1:2.0-1.el9'],
    ['lib.i686', '1-1'],
  ]);
  expect(parseLocks('demo-hello-0:1.0-1.*\n0:demo-lib-1.0-1.*\n!excluded-0:1-1.*\n')).toEqual([
    'demo-hello',
    'demo-lib',
  ]);
});

test("apk's candidate is never from a tagged repository", () => {
  const policy = 'demo policy:\n  1.0-r0:\n    lib/apk/db/installed\n    /srv/apk\n  2.0-r0:\n    @edge /srv/edge\n';
  expect(parseApkPolicy(policy).get('demo')).toEqual({ versions: ['2.0-r0', '1.0-r0'], candidate: '1.0-r0' });
});
