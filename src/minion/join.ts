// Gets this minion's key accepted with a join token. The host comes to trust the master only if that succeeds.
import { randomUUID } from 'node:crypto';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { type Address, formatAddress } from '../system/address.ts';
import { dial } from '../link/dial.ts';
import { HEARTBEAT } from '../link/heartbeat.ts';
import { peerKeyOf } from '../link/identity.ts';
import type { JoinToken } from '../link/join-token.ts';
import { Peer } from '../link/peer.ts';
import { masterApi, PROTOCOL } from '../link/protocol.ts';
import { Resolver } from '../link/resolver.ts';
import { trustedAuthorities } from '../system/authorities.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import { BRINE_VERSION } from '../system/version.ts';
import { minionId } from './id.ts';
import { loadOrCreateIdentity, trustByToken } from './keys.ts';
import { masterAddresses } from './master-link.ts';

/** Returns the minion's id. */
export async function joinWithToken(config: Config, token: JoinToken): Promise<string> {
  const id = await minionId(config, { remember: true });
  const problems: string[] = [];
  for (const address of masterAddresses(config)) {
    try {
      const refusal = await greet(config, address, id, token);
      if (refusal) throw new BrineError('permission.denied', `${formatAddress(address)} refused ${id}: ${refusal}`);
      trustByToken(config, token.fingerprint);
      return id;
    } catch (error) {
      if (error instanceof BrineError && error.code !== 'master.unreachable') throw error;
      problems.push(`cannot join master ${formatAddress(address)}: ${messageOf(error)}`);
    }
  }
  throw new BrineError('master.unreachable', problems.join('; '));
}

/** Returns the master's refusal, if it has one. */
async function greet(config: Config, address: Address, id: string, token: JoinToken) {
  const { tls, tcp } = await dial(address, {
    identity: await loadOrCreateIdentity(config),
    resolver: new Resolver(() => {}),
    localAddress: setting(config.opts, 'source_address') || undefined,
    authorities: () => trustedAuthorities(config.opts),
  });
  const seen = peerKeyOf(tls)?.fingerprint;
  if (seen !== token.fingerprint) {
    tcp.destroy();
    throw new Error(`its key has the fingerprint ${seen}, but the token is from the master ${token.fingerprint}`);
  }
  const peer = new Peer(tls, { local: {}, remote: masterApi, handlers: {}, heartbeat: HEARTBEAT });
  try {
    const { refusal, isTemporary } = await peer.request('hello', {
      protocol: PROTOCOL,
      version: BRINE_VERSION,
      id,
      role: 'call',
      journal: '',
      instance: randomUUID(),
      attempt: 1,
      isReturning: false,
      joinSecret: token.secret,
    });
    if (isTemporary) throw new Error(refusal);
    return refusal;
  } finally {
    peer.close('it only came to join');
  }
}
