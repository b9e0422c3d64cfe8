// A TCP relay that stands for the network between a minion and its master.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { freePort } from './processes.ts';

export async function startRelay(test, port) {
  const pairs = new Set();
  const server = createServer((minion) => {
    const master = connect(port, '127.0.0.1');
    const pair = { minion, master, muted: new Set(relay.isSilent ? ['up', 'down'] : []) };
    pairs.add(pair);
    for (const [from, to, direction] of [
      [minion, master, 'up'],
      [master, minion, 'down'],
    ]) {
      from.on('data', (chunk) => pair.muted.has(direction) || to.write(chunk)).on('error', () => {});
      from.on('close', () => {
        if (!pair.muted.has(direction)) to.end();
        if (to.destroyed) pairs.delete(pair);
      });
    }
    if (relay.isDown) relay.cut();
  });
  const relay = {
    address: `127.0.0.1:${await freePort()}`,
    /** While set, new connections are cut at once. */
    isDown: false,
    /** While set, new connections are muted both ways. */
    isSilent: false,
    /** The present connections drop what goes `up` to the master, `down` from it, or both, and never say so. */
    mute: (...directions) => pairs.forEach(({ muted }) => directions.forEach((direction) => muted.add(direction))),
    cut: () => pairs.forEach(({ minion, master }) => [minion, master].forEach((socket) => socket.destroy())),
  };
  await once(server.listen(Number(relay.address.split(':')[1]), '127.0.0.1'), 'listening');
  test.onTestFinished(() => {
    server.close();
    relay.cut();
  });
  return relay;
}
