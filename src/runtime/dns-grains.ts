// The grains that come from DNS. The daemon looks them up in the background and keeps them in a file. Where that has
// not happened, a job looks them up when it first reads one, so that no other job waits.
import { mkdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Config } from '../config/load.ts';
import { dumpJson, loadJson } from '../lang/json.ts';
import { plainSource } from '../lang/source.ts';
import { Dict, dict, equals, type Value } from '../lang/values.ts';
import { resolveDnsGrainsNow } from '../modules/grains/core/dns.ts';
import { nameGrains } from '../modules/grains/core/network.ts';
import { writeAtomically } from '../system/atomic.ts';
import { readSystemFile } from '../system/read.ts';

const NAMES: readonly Value[] = ['fqdn', 'domain', 'fqdn_ip4', 'fqdn_ip6', 'fqdns'];
const READER_PATIENCE_MS = 2000;

const fileOf = ({ folders }: Config) => join(folders.cache, 'dns-grains.json');
const fromHostsFile = () => dict(nameGrains(hostname(), readSystemFile('/etc/hosts') ?? '', []));

/** Undefined if there are none, or if the host's name or its line in /etc/hosts has changed since. */
export function keptDnsGrains(config: Config): Dict | undefined {
  try {
    const kept = loadJson(plainSource(readSystemFile(fileOf(config)) ?? 'null', fileOf(config)));
    const grains = kept instanceof Dict && equals(kept.get('basis') ?? null, fromHostsFile()) && kept.get('grains');
    return grains instanceof Dict ? grains : undefined;
  } catch {
    // A damaged file only costs a look-up.
    return undefined;
  }
}

export function keepDnsGrains(config: Config, grains: Dict): void {
  mkdirSync(config.folders.cache, { recursive: true, mode: 0o700 });
  writeAtomically(fileOf(config), dumpJson(dict({ basis: fromHostsFile(), grains })), { mode: 0o600 });
}

export class GrainsAwaitingDns extends Dict {
  #isResolved = false;

  constructor(
    private readonly config: Config,
    grains: Dict,
  ) {
    super(grains);
  }

  override get(name: Value): Value | undefined {
    if (!this.#isResolved && NAMES.includes(name)) this.#resolve();
    return super.get(name);
  }

  override replaceWith(other: Dict): void {
    super.replaceWith(other);
    this.#isResolved = false;
  }

  #resolve(): void {
    this.#isResolved = true;
    const guessed = fromHostsFile();
    const resolved = keptDnsGrains(this.config) ?? resolveDnsGrainsNow(this.config.opts, READER_PATIENCE_MS);
    // A grain that the user has set or blacklisted differs from the guess, and stays as it is.
    for (const [name, value] of resolved)
      if (equals(super.get(name) ?? null, guessed.get(name) ?? null)) this.set(name, value);
  }
}
