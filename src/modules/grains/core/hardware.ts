// Grains about the machine: processors, memory, disks, firmware and virtualization.
import { existsSync, readFileSync } from 'node:fs';
import { type Dict, dict } from '../../../lang/values.ts';
import { listSystemFolder, readSystemFile } from '../../../system/read.ts';

const DMI_FILES = {
  biosversion: 'bios_version',
  biosvendor: 'bios_vendor',
  biosreleasedate: 'bios_date',
  boardname: 'board_name',
  manufacturer: 'sys_vendor',
  productname: 'product_name',
  serialnumber: 'product_serial',
  uuid: 'product_uuid',
};
/** Salt's name for each hypervisor, and how it signs the firmware tables. */
const HYPERVISORS: readonly [string, RegExp][] = [
  ['VMware', /vmware/i],
  ['VirtualBox', /virtualbox|innotek/i],
  ['Parallels', /parallels/i],
  ['HyperV', /Microsoft.*Virtual Machine/is],
  ['xen', /\bxen\b|HVM domU/i],
  ['amazon', /Amazon EC2(?!.*\.metal)/s],
  ['gce', /Google Compute Engine/],
  ['bhyve', /bhyve/i],
  ['kvm', /kvm|qemu|bochs|openstack|ovirt|rhev|digitalocean|hetzner|linode|vultr/i],
];
const SECURE_BOOT_VARIABLE = '/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c';

export function hardwareGrains(): Dict {
  const dmi = dict(
    Object.fromEntries(
      Object.entries(DMI_FILES).map(([grain, file]) => [grain, readSystemFile(`/sys/class/dmi/id/${file}`)?.trim()]),
    ),
  );
  const cpuinfo = readSystemFile('/proc/cpuinfo') ?? '';
  const isSpinning = (disk: string) => readSystemFile(`/sys/block/${disk}/queue/rotational`)?.trim() === '1';
  const disks = listSystemFolder('/sys/block').filter((disk) => existsSync(`/sys/block/${disk}/device`));
  const gpus = graphicsCards();
  return dict({
    ...processorGrains(cpuinfo),
    ...memoryGrains(readSystemFile('/proc/meminfo') ?? ''),
    ...Object.fromEntries(dmi),
    ...virtualGrains([...dmi.values()].join('\n'), containerKind(), cpuinfo),
    // No subtype: Salt names Docker only from the control groups, and trees branch on that.
    ...(existsSync('/.dockerenv') && { virtual: 'container' }),
    disks: disks.filter(isSpinning),
    ssds: disks.filter((disk) => !isSpinning(disk)),
    num_gpus: gpus.length,
    gpus,
    efi: existsSync('/sys/firmware/efi'),
    'efi-secure-boot': existsSync(SECURE_BOOT_VARIABLE) && readFileSync(SECURE_BOOT_VARIABLE).at(-1) === 1,
  });
}

export function processorGrains(cpuinfo: string): { num_cpus: number; cpu_model: string; cpu_flags: string[] } {
  return {
    num_cpus: cpuinfo.match(/^processor\b/gm)?.length ?? 0,
    cpu_model: /^(?:model name|Processor|cpu)\s*:[ \t]*(.*)$/m.exec(cpuinfo)?.[1] ?? 'Unknown',
    cpu_flags: /^(?:flags|Features|features)\s*:(.*)$/m.exec(cpuinfo)?.[1]?.match(/\S+/g) ?? [],
  };
}

export function memoryGrains(meminfo: string): { mem_total: number; swap_total: number } {
  const mebibytes = (key: string) =>
    Math.floor(Number(new RegExp(`^${key}:\\s*(\\d+)`, 'm').exec(meminfo)?.[1] ?? 0) / 1024);
  return { mem_total: mebibytes('MemTotal'), swap_total: mebibytes('SwapTotal') };
}

export function virtualGrains(
  firmware: string,
  container: string | undefined,
  cpuinfo: string,
): { virtual: string; virtual_subtype?: string } {
  if (container) return { virtual: 'container', virtual_subtype: container };
  const hypervisor = HYPERVISORS.find(([, signature]) => signature.test(firmware))?.[0];
  if (hypervisor === 'amazon') return { virtual: 'Nitro', virtual_subtype: 'Amazon EC2' };
  return { virtual: hypervisor ?? (/^flags.* hypervisor\b/m.test(cpuinfo) ? 'kvm' : 'physical') };
}

function containerKind(): string | undefined {
  const manager = /(?:^|\0)container=([^\0]+)/.exec(readSystemFile('/proc/1/environ') ?? '')?.[1];
  const evidence = `${manager} ${readSystemFile('/proc/1/cgroup')}`;
  if (/kubepods/.test(evidence)) return 'kubernetes';
  if (/podman|libpod/.test(evidence) || existsSync('/run/.containerenv')) return 'Podman';
  if (/docker/.test(evidence)) return 'Docker';
  return /\blxc\b/.test(evidence) ? 'LXC' : manager;
}

const GPU_VENDORS = new Map(
  Object.entries({
    '0x10de': 'nvidia',
    '0x1002': 'amd',
    '0x8086': 'intel',
    '0x15ad': 'vmware',
    '0x102b': 'matrox',
    '0x1a03': 'aspeed',
  }),
);

/** The model is the PCI device id: its name is in a database that is too large to read at every start. */
function graphicsCards(): Dict[] {
  return listSystemFolder('/sys/bus/pci/devices').flatMap((device) => {
    const read = (file: string) => readSystemFile(`/sys/bus/pci/devices/${device}/${file}`)?.trim() ?? '';
    if (!read('class').startsWith('0x03')) return [];
    return [dict({ vendor: GPU_VENDORS.get(read('vendor')) ?? 'unknown', model: read('device') })];
  });
}
