import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod/mini';
import { Peer } from '../../src/link/peer.ts';
import { Logger } from '../../src/system/log.ts';
import { StallWatch } from '../../src/system/stalls.ts';

const api = { fill: { params: z.int(), result: z.unknown() } };
const pace = { everyMs: 50, patienceMs: 5000 };

async function pair(handlers, heartbeat = { idle: pace, busy: pace, stallMs: 300 }) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const socket = connect(server.address().port, '127.0.0.1');
  const [served] = await once(server, 'connection');
  const master = new Peer(served, { local: api, remote: {}, handlers, heartbeat });
  const minion = new Peer(socket, { local: {}, remote: api, handlers: {}, heartbeat: { ...heartbeat, stallMs: 1e6 } });
  onTestFinished(() => [master, minion].forEach((peer) => peer.close('done')) ?? void server.close());
  return { master, minion, socket };
}

test('a peer that asks and stops reading is dropped, having cost a bounded amount of work', async () => {
  let answered = 0;
  const { master, minion, socket } = await pair({ fill: (size) => Buffer.alloc(size, answered++) });
  socket.pause();
  for (let count = 0; count < 1000; count++) minion.request('fill', 1 << 20).catch(() => {});
  await expect.poll(() => master.closedFor, { timeout: 4000 }).toContain('stopped reading');
  expect(answered).toBeLessThan(100);
});

test('a request of the wrong shape ends the connection, with the same reason on both sides', async () => {
  const { master, minion } = await pair({ fill: () => null });
  await expect(minion.request('fill', 'many')).rejects.toThrow("a 'fill' message is malformed");
  expect(minion.closedFor).toBe(master.closedFor);
});

test('a method that this release lacks is refused, and the connection stays', async () => {
  const { minion } = await pair({ fill: (size) => size });
  await expect(minion.request('constructor', 1)).rejects.toMatchObject({ code: 'unsupported' });
  expect(await minion.request('fill', 7)).toBe(7);
});

test('what blocks a daemon for over a second is logged by name', async () => {
  const lines = [];
  const watch = new StallWatch('master', new Logger([{ level: 'warning', write: (line) => lines.push(line) }]));
  onTestFinished(() => watch.stop());
  await watch.track('waiting politely', () => sleep(1200));
  await watch.track('counting sheep', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200));
  expect(lines).toEqual([expect.stringMatching(/master was blocked for \d\.\d s while counting sheep/)]);
});
