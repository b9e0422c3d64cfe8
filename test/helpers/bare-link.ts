// A connection to a test's own master that says only what the test has it say.
import { randomUUID } from 'node:crypto';
import { connect } from 'node:net';
import { secure } from '../../src/link/dial.ts';
import { HEARTBEAT } from '../../src/link/heartbeat.ts';
import { generateIdentity } from '../../src/link/identity.ts';
import { Peer } from '../../src/link/peer.ts';
import { masterApi, minionApi, PROTOCOL } from '../../src/link/protocol.ts';

/** `greeting` has at least `id` and `role`. Returns the connection, and the reason if the master refused it. */
export async function greet(test, master, greeting, { handlers = {}, identity } = {}) {
  identity ??= await generateIdentity();
  const tls = await secure(connect(master.settings.ret_port, '127.0.0.1'), identity, AbortSignal.timeout(30_000));
  test.onTestFinished(() => tls.destroy());
  const peer = new Peer(tls, { local: minionApi, remote: masterApi, handlers, heartbeat: HEARTBEAT });
  const usual = {
    protocol: PROTOCOL,
    version: '0',
    journal: 'j',
    instance: randomUUID(),
    attempt: 1,
    isReturning: false,
  };
  const { refusal } = await peer.request('hello', { ...usual, masterFingerprint: greeting.id, ...greeting });
  return { peer, refusal };
}
