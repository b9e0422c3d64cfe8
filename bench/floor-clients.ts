import { once } from 'node:events';
import { connect, createSecureContext } from 'node:tls';
import { generateIdentity, tlsOptions } from '../src/link/identity.ts';

const { port, count } = JSON.parse(process.argv[2]);
const secureContext = createSecureContext(tlsOptions(await generateIdentity()));
const reply = Buffer.alloc(100);

process.send('ready');
process.on('disconnect', () => process.exit());
for (let index = 0; index < count; index++) {
  const socket = connect({ host: '127.0.0.1', port, secureContext, rejectUnauthorized: false }).setNoDelay();
  await once(socket, 'secureConnect');
  socket.on('data', () => socket.write(reply));
}
