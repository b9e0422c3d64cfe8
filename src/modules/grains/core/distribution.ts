// The grains that name the distribution, worked out from the text of its release files.
import { type Dict, dict, tuple } from '../../../lang/values.ts';

export interface ReleaseFiles {
  readonly osRelease?: string | undefined;
  readonly lsbRelease?: string | undefined;
  readonly redhatRelease?: string | undefined;
}

/** Salt's `os`, where it is not simply NAME without "Linux". */
const OS_BY_ID = new Map(
  Object.entries({
    almalinux: 'AlmaLinux',
    alinux: 'Alinux',
    amzn: 'Amazon',
    arch: 'Arch',
    archarm: 'Arch ARM',
    cloudlinux: 'CloudLinux',
    linuxmint: 'Mint',
    ol: 'OEL',
    pop: 'Pop',
    rhel: 'RedHat',
    scientific: 'ScientificLinux',
  }),
);
const FAMILIES: readonly [family: string, ids: RegExp][] = [
  ['Debian', /^(debian|ubuntu)$/],
  ['RedHat', /^(rhel|fedora|centos|amzn|ol|photon|altlinux)$/],
  ['Suse', /^(suse|sle[sd]|opensuse)/],
  ['Arch', /^arch(arm|linux)?$/],
  ['Alpine', /^alpine$/],
  ['Gentoo', /^gentoo$/],
];
const DEBIAN_ARCHITECTURES = new Map(
  Object.entries({ x64: 'amd64', ia32: 'i386', arm: 'armhf', ppc64: 'ppc64el', loong64: 'loong64' }),
);

/** Shell-style `KEY="value"` lines. */
export function parseAssignments(text = ''): Map<string, string> {
  const entries = Array.from(text.matchAll(/^(\w+)=(["']?)(.*)\2[ \t\r]*$/gm), ([, key, , value]) => {
    return [key!, value!.replace(/\\(["'$`\\])/g, '$1').trim()] as const;
  });
  return new Map(entries);
}

export function distributionGrains(files: ReleaseFiles, machine: string, nodeArchitecture: string): Dict {
  const release = parseAssignments(files.osRelease);
  const lsb = parseAssignments(files.lsbRelease);
  const id = release.get('ID') ?? 'linux';
  const name = release.get('NAME') ?? lsb.get('DISTRIB_ID') ?? 'Linux';
  const ids = [id, ...(release.get('ID_LIKE')?.split(' ') ?? [])];
  const knownFamily = FAMILIES.find(([, members]) => ids.some((each) => members.test(each)))?.[0];
  const os =
    knownFamily === 'Suse' ? 'SUSE' : (OS_BY_ID.get(id) ?? (name.replace(/\W(GNU\/)?Linux/i, '').trim() || name));
  const fullName = /^openSUSE (Leap)$/.exec(name)?.[1] ?? name;
  // CentOS 7 and 8 keep their minor version out of os-release.
  const centosVersion = name === 'CentOS Linux' ? /\d+\.[\d.]+/.exec(files.redhatRelease ?? '')?.[0] : undefined;
  const version =
    centosVersion ?? release.get('VERSION_ID') ?? lsb.get('DISTRIB_RELEASE') ?? release.get('BUILD_ID') ?? '';
  const codename = codenameOf(id, release) ?? lsb.get('DISTRIB_CODENAME') ?? '';
  const versionParts = version.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part));
  const grains = dict({
    os,
    os_family: knownFamily ?? os,
    osfullname: fullName,
    oscodename: codename,
    osrelease: version,
    osrelease_info: tuple(versionParts),
    osmajorrelease: typeof versionParts[0] === 'number' ? versionParts[0] : undefined,
    osfinger: `${['Debian', 'Raspbian'].includes(os) ? os : fullName}-${['Ubuntu', 'Pop'].includes(os) ? version : versionParts[0]}`,
    osarch: knownFamily === 'Debian' ? (DEBIAN_ARCHITECTURES.get(nodeArchitecture) ?? nodeArchitecture) : machine,
    lsb_distrib_id: name,
    lsb_distrib_release: version,
    lsb_distrib_codename: release.get('VERSION_CODENAME') || (release.get('PRETTY_NAME') ?? codename),
  });
  for (const [key, value] of lsb) if (key.startsWith('DISTRIB_')) grains.set(`lsb_${key.toLowerCase()}`, value);
  return grains;
}

function codenameOf(id: string, release: ReadonlyMap<string, string>): string | undefined {
  const inBrackets = /\((.+)\)/.exec(release.get('VERSION') ?? '')?.[1];
  if (release.get('VERSION_CODENAME')) return release.get('VERSION_CODENAME');
  if (['rhel', 'almalinux', 'rocky', 'debian'].includes(id)) return inBrackets ?? '';
  return release.has('VERSION_CODENAME') ? '' : release.get('PRETTY_NAME');
}
