// Seeded checks of the readers and writers of crontabs, INI files, fstab, hosts files and zip archives.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openZip } from '../../src/modules/archive/zip.ts';
import { parseTable, renderTable, withJob } from '../../src/modules/cron/table.ts';
import { extended, parseHosts, withoutName } from '../../src/modules/hosts/file.ts';
import { IniDocument } from '../../src/modules/ini/document.ts';
import { readFstab, withEntry } from '../../src/modules/mount/fstab.ts';
import { failureCodeOf } from '../../src/system/failure.ts';
import { scratch, testContext, toValue } from '../helpers/context.ts';

const settings = { seed: 1, numRuns: 200 };
const textOf = (pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((chosen) => chosen.join(''));
const awkward = textOf([...'a  #=:;[]\\\t"é', '$&', '\\040']).map((text) => `x${text}x`);

test('a cron job reads back as it was set, and is then no change', () => {
  const job = fc.record({
    when: fc.constantFrom(['@reboot'], ['*/5', '1', '*', '*', 'mon']),
    cmd: awkward,
    identifier: fc.option(awkward, { nil: undefined }),
    comment: fc.option(
      fc.array(awkward, { minLength: 1, maxLength: 2 }).map((lines) => lines.join('\n')),
      { nil: undefined },
    ),
    commented: fc.boolean(),
  });
  const property = fc.property(job, (wanted) => {
    const table = parseTable(renderTable(withJob(parseTable('0 0 * * * mine\n'), wanted).table));
    expect(table).toMatchObject({
      own: ['0 0 * * * mine'],
      rest: [],
      jobs: [{ cmd: wanted.cmd, identifier: wanted.identifier }],
    });
    expect(withJob(table, wanted).verdict).toBe('present');
  });
  fc.assert(property, settings);
});

test('an INI value reads back as it was set, and adds no option or section of its own', () => {
  const path = `${scratch()}/a.ini`;
  const value = fc
    .array(fc.oneof(awkward, fc.constantFrom('[evil]', '# note', '')), { maxLength: 3 })
    .map((lines) => lines.join('\n'));
  const property = fc.property(value, fc.constantFrom('\n', '\r\n'), (text, ending) => {
    writeFileSync(path, ['[s]', '  kept = 1', '[t]'].join(ending));
    const [document, wanted] = [new IniDocument(path, '='), toValue({ s: { key: text } })];
    try {
      document.update(wanted);
    } catch (error) {
      return /would be read as/.test(error.message) && /\n(\[evil|# note)/.test(text);
    }
    document.save();
    const reread = new IniDocument(path, '=');
    expect([...reread.toDict().keys(), ...reread.options('s').keys()]).toEqual(['s', 't', 'kept', 'key']);
    expect(reread.update(wanted).size).toBe(0);
    return true;
  });
  fc.assert(property, settings);
});

test('an entry of fstab reads back as it was set', () => {
  const path = `${scratch()}/fstab`;
  const property = fc.property(awkward, awkward, (device, point) => {
    writeFileSync(path, '# Mine.');
    const entry = { device, name: `/${point}\n`, fstype: 'ext4', opts: 'ro,noexec', dump: '0', pass_num: '2' };
    withEntry(path, entry).save();
    expect(readFstab(path)).toEqual([entry]);
    expect(withEntry(path, entry).verdict).toBe('present');
  });
  fc.assert(property, { ...settings, numRuns: 50 });
});

test('adding a host name and removing it leaves the other names', () => {
  const line = fc.constantFrom('# c', '', '::1 a b', '192.0.2.1 c # one # two', '192.0.2.1\td\r', 'nonsense here');
  const namesIn = (text) => Array.from(parseHosts(text), ([address, { names }]) => [address, names]);
  const property = fc.property(fc.array(line), (lines) => {
    const added = extended(lines.join('\n'), '192.0.2.1', ['new']);
    expect(parseHosts(added).get('192.0.2.1').names).toContain('new');
    expect(namesIn(withoutName(added, '192.0.2.1', 'new'))).toEqual(namesIn(lines.join('\n')));
  });
  fc.assert(property, settings);
});

test('a zip archive with any one byte changed gives the right content or a known failure', async () => {
  const { context, root } = testContext();
  const make = "import zipfile\nwith zipfile.ZipFile('a.zip', 'w', 8) as z: z.writestr('d/a', 'abc' * 99)";
  execFileSync('python3', ['-c', make], { cwd: root });
  const whole = readFileSync(`${root}/a.zip`);
  const outcomes = new Set();
  for (let place = 0; place < whole.length; place++) {
    writeFileSync(
      `${root}/a.zip`,
      whole.map((byte, index) => (index === place ? byte ^ 0x41 : byte)),
    );
    const folder = mkdtempSync(`${root}/out`);
    const read = (names) => names.map((name) => readFileSync(`${folder}/${name}`, 'utf8')).join();
    outcomes.add(
      await openZip(context, `${root}/a.zip`, { extract_perms: false }).extract(folder).then(read, failureCodeOf),
    );
  }
  expect([...outcomes].sort()).toEqual(['abc'.repeat(99), 'argument.invalid', 'function.failed']);
});
