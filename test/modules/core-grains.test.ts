import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Dict } from '../../src/lang/values.ts';
import { distributionGrains } from '../../src/modules/grains/core/distribution.ts';
import { collectCoreGrains } from '../../src/modules/grains/core/index.ts';
import { toPlain } from '../helpers/context.ts';

const NAMES = ['os', 'os_family', 'osfinger', 'osrelease', 'osmajorrelease', 'oscodename', 'osarch'];

test.each([
  [
    'NAME="Debian GNU/Linux"\nVERSION_ID="12"\nVERSION="12 (bookworm)"\nVERSION_CODENAME=bookworm\nID=debian',
    ['Debian', 'Debian', 'Debian-12', '12', 12, 'bookworm', 'amd64'],
  ],
  [
    'NAME="Ubuntu"\r\nVERSION_ID="22.04"\r\nVERSION_CODENAME=jammy\r\nID=ubuntu\r\nID_LIKE=debian\r\n',
    ['Ubuntu', 'Debian', 'Ubuntu-22.04', '22.04', 22, 'jammy', 'amd64'],
  ],
  [
    'NAME="Rocky Linux"\nVERSION="9.3 (Blue Onyx)"\nID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.3"',
    ['Rocky', 'RedHat', 'Rocky Linux-9', '9.3', 9, 'Blue Onyx', 'x86_64'],
  ],
  [
    'NAME="Red Hat Enterprise Linux"\nVERSION="8.5 (Ootpa)"\nID="rhel"\nID_LIKE="fedora"\nVERSION_ID="8.5"',
    ['RedHat', 'RedHat', 'Red Hat Enterprise Linux-8', '8.5', 8, 'Ootpa', 'x86_64'],
  ],
  [
    'NAME="openSUSE Leap"\nID="opensuse-leap"\nID_LIKE="suse opensuse"\nVERSION_ID="15.5"\nPRETTY_NAME="openSUSE Leap 15.5"',
    ['SUSE', 'Suse', 'Leap-15', '15.5', 15, 'openSUSE Leap 15.5', 'x86_64'],
  ],
  [
    'NAME="Alpine Linux"\nID=alpine\nVERSION_ID=3.19.1\nPRETTY_NAME="Alpine Linux v3.19"',
    ['Alpine', 'Alpine', 'Alpine Linux-3', '3.19.1', 3, 'Alpine Linux v3.19', 'x86_64'],
  ],
  [
    'NAME="Arch Linux"\nPRETTY_NAME="Arch Linux"\nID=arch\nBUILD_ID=rolling',
    ['Arch', 'Arch', 'Arch Linux-rolling', 'rolling', undefined, 'Arch Linux', 'x86_64'],
  ],
])('names the distribution of %j', (osRelease, expected) => {
  const grains = distributionGrains({ osRelease }, 'x86_64', 'x64');
  expect(NAMES.map((name) => grains.get(name))).toEqual(expected);
});

test('CentOS takes its minor version from redhat-release', () => {
  const files = {
    osRelease: 'NAME="CentOS Linux"\nID="centos"\nVERSION_ID="7"',
    redhatRelease: 'CentOS Linux release 7.9.2009 (Core)',
  };
  expect(toPlain(distributionGrains(files, 'x86_64', 'x64'))).toMatchObject({ os: 'CentOS', osrelease: '7.9.2009' });
});

test('a host without release files is plain Linux', () => {
  expect(toPlain(distributionGrains({}, 'aarch64', 'arm64'))).toMatchObject({ os: 'Linux', osarch: 'aarch64' });
});

test("this host's grains agree with its own programs", () => {
  const ask = (program, flag) => execFileSync(program, [flag], { encoding: 'utf8' }).trim();
  const grains = toPlain(collectCoreGrains({ id: 'web1', opts: new Dict() }));
  expect(grains).toMatchObject({
    kernelrelease: ask('uname', '-r'),
    cpuarch: ask('uname', '-m'),
    nodename: ask('uname', '-n'),
    uid: Number(ask('id', '-u')),
    num_cpus: Number(ask('getconf', '_NPROCESSORS_ONLN')),
    ipv4: expect.arrayContaining(['127.0.0.1']),
  });
});
