import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  describeInterface,
  parseStanzas,
  readWithSources,
  replaceInterface,
} from '../../src/modules/ip/interfaces-file.ts';
import { PendingChanges } from '../../src/modules/ip/pending.ts';
import { Settings } from '../../src/modules/ip/settings.ts';
import { renderStanzas } from '../../src/modules/ip/stanzas.ts';
import { scratch, toValue, writeFiles } from '../helpers/context.ts';

const line = fc.constantFrom(
  ...['', '# iface a inet dhcp \\', 'auto a', 'auto a b', 'allow-hotplug b a', 'source x/*', 'mtu 9000'],
  ...['iface a inet dhcp', ' iface a inet6 auto', 'iface b inet manual', '\tup echo \\\n iface a', '  address 1.2.3.4'],
);
const file = fc.array(line).map((lines) => ['iface lo inet loopback', ...lines].join('\n'));

test('replacing one interface gives it the new stanza and leaves the others as they were', () => {
  const stanza = 'auto a\niface a inet static\n    address 192.0.2.1\n';
  const property = fc.property(file, (text) => {
    fc.pre(!/^(auto|allow|source).*\n(\n|#.*\n)*(\t|  |mtu)/m.test(text));
    const edited = replaceInterface(text, 'a', stanza);
    expect(
      parseStanzas(text)
        .map((each) => each.text)
        .join(''),
    ).toBe(text);
    expect(describeInterface([edited], 'a')).toBe(stanza);
    for (const other of ['lo', 'b']) expect(describeInterface([edited], other)).toBe(describeInterface([text], other));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('sourced files are found as ifupdown finds them, and a loop ends', () => {
  const root = scratch({
    main: 'source a/*.cfg\nsource-directory b',
    'a/1.cfg': 'source ../main',
    'a/2': '',
    'b/ok': '',
    'b/no.bak': '',
  });
  expect([...readWithSources(`${root}/main`).keys()]).toEqual(
    ['main', 'a/1.cfg', 'b/ok'].map((name) => `${root}/${name}`),
  );
});

const render = (given, type = 'eth') => {
  const settings = new Settings('eth0', toValue(given));
  return [renderStanzas({ name: 'eth0', type, isEnabled: false, settings }), settings.unused()];
};

test.each([
  [{ proto: 'dhcp', hostname: 'a\n  up reboot' }, /'hostname' must be one line/],
  [{ ipaddr: '192.0.2.1', netmask: '255.0.255.0' }, /'netmask' must be a netmask/],
  [{ ipaddr: '192.0.2.1', gateway: '2001:db8::1' }, /'gateway' must be an IPv4 address/],
  [{ proto: 'static' }, /'ipaddr' is required/],
  [{}, /give 'proto'/],
])('%j is refused', (given, message) => {
  expect(() => render(given)).toThrow(message);
});

test('a misspelt setting gets a warning with the nearest match', () => {
  expect(render({ proto: 'dhcp', gatway: '192.0.2.1' })[1]).toEqual([expect.stringMatching(/'gatway'.*'gateway'/)]);
});

test('a bond has its members, its mode by number, and link monitoring', () => {
  const [text] = render({ proto: 'manual', mode: 'active-backup', slaves: ['a', 'b'] }, 'bond');
  expect(text).toBe(
    'iface eth0 inet manual\n    bond-downdelay 200\n    bond-miimon 100\n    bond-mode 1\n    bond-slaves a b\n',
  );
});

test('a record from another boot is unattended, and a damaged one is set aside', () => {
  const data = scratch();
  const pending = new PendingChanges({ data });
  writeFiles(pending.folder, { [`5.${process.pid}_another-boot_1`]: '{"format": 1' });
  const [name] = pending.unattended();
  expect(() => pending.read(name)).toThrow(/unreadable-5.*cannot be undone/);
  expect(pending.names()).toEqual([]);
});
