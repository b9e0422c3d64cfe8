// The daemon's grains and pillar, kept in step with the master's copy.
import type { Config } from '../config/load.ts';
import { str } from '../lang/repr.ts';
import { asList, Dict, equals } from '../lang/values.ts';
import { decodeDict, encodeWithin } from '../link/codec.ts';
import { MAX_GRAINS_BYTES, MAX_RESULT_BYTES } from '../link/limits.ts';
import type { Requester } from '../link/peer.ts';
import type { MasterApi } from '../link/protocol.ts';
import { resolveDnsGrains } from '../modules/grains/core/index.ts';
import { keepDnsGrains, keptDnsGrains } from '../runtime/dns-grains.ts';
import { loadGrains } from '../runtime/grains.ts';
import type { Logger } from '../system/log.ts';
import type { MinionData } from './context.ts';
import { hasMaster, localSources, usesOwnRoots, withOwnEnvironments } from './sources.ts';

const DNS_PATIENCE_MS = 10_000;

export class OwnData implements MinionData {
  readonly grains = new Dict();
  readonly pillar = new Dict();
  /** Whether the master has been given the present grains. */
  isSynced = false;
  #lastSync = 0;

  constructor(
    readonly id: string,
    private readonly config: Config,
    private readonly log: Logger,
  ) {}

  async collectGrains(): Promise<void> {
    const grains = await loadGrains(this.config, this.id, this.log);
    if (!equals(grains, this.grains)) this.isSynced = false;
    this.grains.replaceWith(grains);
  }

  get awaitsDns(): boolean {
    return keptDnsGrains(this.config) === undefined;
  }

  /** Adds the grains that need DNS. Nothing waits for this. */
  async resolveNames(): Promise<void> {
    const resolved = await resolveDnsGrains(this.config, DNS_PATIENCE_MS);
    // An outage of DNS does not rename the host.
    keepDnsGrains(this.config, new Dict([...(keptDnsGrains(this.config) ?? []), ...resolved]));
    await this.collectGrains();
  }

  async sync(request: Requester<MasterApi>): Promise<void> {
    const { config, log } = this;
    const turn = ++this.#lastSync;
    const sent = new Dict(this.grains);
    const own = usesOwnRoots(config) ? await localSources(config, log).pillar(this, {}) : undefined;
    if (own && !hasMaster(config)) return this.pillar.replaceWith(own);
    const { saltenv, pillarenv } = withOwnEnvironments(config, {});
    const pillar = await request('minion.sync', {
      saltenv,
      pillarenv,
      grains: encodeWithin(sent, MAX_GRAINS_BYTES, 'the grains'),
      pillar: own && encodeWithin(own, MAX_RESULT_BYTES, 'the pillar'),
    });
    // Of two that overlap, the later one stands.
    if (turn < this.#lastSync && this.isSynced) return;
    this.pillar.replaceWith(decodeDict(pillar));
    this.isSynced = turn === this.#lastSync && equals(sent, this.grains);
    for (const error of asList(this.pillar.get('_errors'))) log.error(`Pillar failed to compile: ${str(error)}`);
  }
}
