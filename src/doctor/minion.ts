// Walks the way from a minion to each of its masters. It makes no key and pins no fingerprint.
import { randomUUID } from 'node:crypto';
import { isIP, type Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { type Address, formatAddress } from '../system/address.ts';
import { ATTEMPT_MS, causeOf, connectFirst, openTunnel, secure } from '../link/dial.ts';
import { generateIdentity, peerKeyOf, publicKeyOf } from '../link/identity.ts';
import { Peer } from '../link/peer.ts';
import { idProblem, masterApi, PROTOCOL } from '../link/protocol.ts';
import { connectToDaemon } from '../minion/daemon-api.ts';
import { minionId } from '../minion/id.ts';
import { distrustOf, existingIdentity, pinnedFingerprint } from '../minion/keys.ts';
import { masterAddresses } from '../minion/master-link.ts';
import { hasMaster } from '../minion/sources.ts';
import { trustedAuthorities } from '../system/authorities.ts';
import { BRINE_VERSION } from '../system/version.ts';
import { answerOfDaemon, checkConfiguration, checkSettings, DNS_ADVICE, timedLookup } from './common.ts';
import { Cause, saw, type Walk, within } from './walk.ts';

const REPLY_MS = 10_000;
const NOTABLE_SKEW_MS = 5000;

export async function examineMinion(walk: Walk, load: () => Config): Promise<void> {
  const config = await checkConfiguration(walk, load, masterAddresses);
  await checkSettings(walk, config);
  const { id, identity } = await walk.check('identity', "Set 'id', or run this as the minion's user.", async () => {
    const value = { id: await minionId(config), identity: existingIdentity(config) };
    const problem = idProblem(value.id);
    if (problem) throw new Error(`the id '${value.id}' cannot be used: ${problem}`);
    return { value, detail: `${value.id}, ${value.identity ? publicKeyOf(value.identity).fingerprint : 'no key yet'}` };
  });
  if (!hasMaster(config)) return walk.check('master', '', () => saw('none: this minion is masterless'));

  for (const address of masterAddresses(config)) {
    const sockets: Socket[] = [];
    await walk.untilFailure(async () => {
      const tls = await reach(walk, config, address, identity ?? (await generateIdentity()), sockets);
      await greet(walk, tls, id, identity !== undefined);
    });
    for (const socket of sockets) socket.end();
  }
  if (walk.findings.some(({ status }) => status === 'failed')) return;
  await walk.check('daemon', "Run this as the minion's user.", () => lookAtDaemon(config));
}

/** The way may be open while the daemon is refused as a clone, is frozen, or still has older settings. */
async function lookAtDaemon(config: Config) {
  const daemon = await connectToDaemon(config);
  if (!daemon) return saw('not running', 'Start brine-minion: until then this host gets no jobs.');
  const asking = answerOfDaemon('brine-minion', daemon.request('link.trouble', null));
  const trouble = await asking.finally(() => daemon.close('done'));
  if (!trouble) return saw('running and connected');
  const detail = `running, and not connected: ${trouble.why}`;
  // Any other reason is one that the checks before this have just found to be gone.
  if (trouble.isClone) throw new Cause(detail, "On the master, 'brine-run manage.why' shows both machines.");
  return saw(detail, 'It tries again within 10 s. If its settings have changed, restart brine-minion.');
}

function adviceForTcp(cause: string, port: number): string {
  if (cause.includes('ECONNREFUSED'))
    return `Nothing listens there. Start brine-master, and check its 'interface' and 'ret_port' against port ${port}.`;
  if (cause.includes('UNREACH')) return "There is no route. Check this host's addresses and routes.";
  return `Packets are being dropped. Open TCP port ${port} in the firewalls between here and the master.`;
}

async function connectToEach(walk: Walk, config: Config, hosts: readonly string[], port: number, sockets: Socket[]) {
  const source = setting(config.opts, 'source_address') || undefined;
  for (const [index, host] of hosts.entries()) {
    const where = formatAddress({ host, port });
    await walk.check('tcp', '', async () => {
      const signal = AbortSignal.timeout(ATTEMPT_MS);
      try {
        sockets.push(await connectFirst([host], port, source, signal));
        return saw(`${where}, from ${sockets.at(-1)?.localAddress}`);
      } catch (error) {
        const cause = signal.aborted ? `no answer in ${ATTEMPT_MS / 1000} s` : causeOf(error);
        const [detail, advice] = [`${where}: ${cause}`, adviceForTcp(cause, port)];
        // One address that works is enough.
        if (sockets.length === 0 && index === hosts.length - 1) throw new Cause(detail, advice);
        return saw(detail, advice);
      }
    });
  }
  return sockets[0]!;
}

async function reach(walk: Walk, config: Config, address: Address, identity: string, sockets: Socket[]) {
  const { host, port, url } = address;
  const hosts = await walk.check('lookup', `Check the setting 'master'. ${DNS_ADVICE}`, async () => {
    if (isIP(host)) return { value: [host], detail: `${host} needs none` };
    const { addresses, isSlow } = await timedLookup(host).catch((error) => {
      throw new Error(`${host}: ${causeOf(error)}`);
    });
    return { value: addresses, detail: `${host} is ${addresses.join(', ')}`, advice: isSlow ? DNS_ADVICE : undefined };
  });
  const tcp = await connectToEach(walk, config, hosts, port, sockets);
  const step = async <T>(work: (signal: AbortSignal) => Promise<T>, describe: (value: T) => string) => {
    const signal = AbortSignal.timeout(ATTEMPT_MS);
    const value = await work(signal).catch((error) => {
      const silence =
        'It took the connection and says nothing. The master may be frozen or overloaded: run brine-doctor on it. ' +
        'Otherwise check the balancer, and whether the path drops large packets (MTU).';
      throw signal.aborted ? new Cause(`no answer in ${ATTEMPT_MS / 1000} s`, silence) : new Error(causeOf(error));
    });
    return { value, detail: describe(value) };
  };

  const tunnelAdvice =
    "The balancer must pass WebSocket upgrades to a master, with a certificate that 'ca_bundle' trusts.";
  const stream = url
    ? await walk.check('websocket', tunnelAdvice, () =>
        step(
          (signal) => openTunnel(tcp, address, trustedAuthorities(config.opts), signal),
          () => formatAddress(address),
        ),
      )
    : tcp;
  const tlsAdvice =
    'What answers is not a Brine master. It may be a Salt master, a balancer with no master behind it, ' +
    "or an HTTP balancer, which needs 'master: wss://...'.";
  const tls = await walk.check('tls', tlsAdvice, () =>
    step(
      (signal) => secure(stream, identity, signal),
      (socket) => socket.getProtocol() ?? '',
    ),
  );
  await walk.check('fingerprint', "Compare it with local: in 'brine-key -F' on the master.", () => {
    const fingerprint = peerKeyOf(tls)?.fingerprint;
    const objection = fingerprint === undefined ? 'it showed no key' : distrustOf(config, fingerprint);
    if (objection) throw new Error(`the master is not trusted: ${objection}`);
    const isKnown = setting(config.opts, 'master_finger') || pinnedFingerprint(config) === fingerprint;
    return saw(`${fingerprint}, ${isKnown ? 'as expected' : 'to be pinned on first use'}`);
  });
  return tls;
}

async function greet(walk: Walk, tls: TLSSocket, id: string, hasKey: boolean): Promise<void> {
  const peer = new Peer(tls, { local: {}, remote: masterApi, handlers: {} });
  const masterAdvice = "Run brine-doctor on the master, and read the master's log.";
  try {
    const skew = await walk.check('key', masterAdvice, async () => {
      if (!hasKey) throw new Cause('this minion has no key yet', 'Start brine-minion, which makes one and offers it.');
      const about = { protocol: PROTOCOL, version: BRINE_VERSION, id, instance: randomUUID(), journal: '' };
      const hello = peer.request('hello', { ...about, role: 'call', attempt: 1, isReturning: false });
      const { refusal, isTemporary, now } = await within(REPLY_MS, hello);
      if (refusal === undefined) return { value: Date.now() - now, detail: 'accepted' };
      const onMaster = `On the master, 'brine-run manage.why ${id}' shows the key, and 'brine-key -a ${id}' accepts it.`;
      throw new Cause(refusal, isTemporary ? masterAdvice : onMaster);
    });
    await walk.check('clock', '', () => {
      const detail = `${(Math.abs(skew) / 1000).toFixed(2)} s ${skew < 0 ? 'behind' : 'ahead of'} the master`;
      const advice = "Jobs follow the master's clock and do not mind, but logs will. Set up time synchronisation.";
      return saw(detail, Math.abs(skew) > NOTABLE_SKEW_MS ? advice : undefined);
    });
    await walk.check('round trip', masterAdvice, async () => {
      const environments = await within(REPLY_MS, peer.request('files.environments', null));
      return saw(`the master serves ${environments.join(', ') || 'no environment'}`);
    });
  } finally {
    peer.close('the check is over');
  }
}
