// The core grains. Every command's start-up pays for these, so they come from files, and never from DNS.
import { createHash } from 'node:crypto';
import { hostname, machine } from 'node:os';
import { Dict, dict } from '../../../lang/values.ts';
import { readSystemFile } from '../../../system/read.ts';
import { BRINE_VERSION, SALT_VERSION } from '../../../system/version.ts';
import { distributionGrains } from './distribution.ts';
import { hardwareGrains } from './hardware.ts';
import { networkGrains } from './network.ts';
import { systemGrains } from './system.ts';

export const versionGrains = () =>
  dict({
    saltversion: SALT_VERSION,
    saltversioninfo: SALT_VERSION.split('.').map(Number),
    brineversion: BRINE_VERSION,
  });

export { resolveDnsGrains } from './dns.ts';

export function collectCoreGrains({ id, opts }: { readonly id: string; readonly opts: Dict }): Dict {
  const releaseFiles = {
    osRelease: readSystemFile('/etc/os-release') ?? readSystemFile('/usr/lib/os-release'),
    lsbRelease: readSystemFile('/etc/lsb-release'),
    redhatRelease: readSystemFile('/etc/redhat-release'),
  };
  const own = dict({
    id,
    master: opts.get('master') ?? 'salt',
    nodename: hostname(),
    server_id: createHash('sha256').update(id).digest().readUInt32BE(28) % 2 ** 31,
  });
  return new Dict([
    ...own,
    ...versionGrains(),
    ...distributionGrains(releaseFiles, machine(), process.arch),
    ...systemGrains(),
    ...hardwareGrains(),
    ...networkGrains(hostname()),
  ]);
}
