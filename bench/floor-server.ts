// The least that a fan-out can cost: a bare TLS server that writes to every connection and reads the replies.
import { createServer } from 'node:tls';
import { generateIdentity, tlsOptions } from '../src/link/identity.ts';

const { port } = JSON.parse(process.argv[2]);
const message = Buffer.alloc(160);
const sockets = [];
let owed = 0;

const server = createServer({ ...tlsOptions(await generateIdentity()), requestCert: true, noDelay: true }, (socket) => {
  sockets.push(socket);
  socket.on('data', () => --owed === 0 && process.send({})).on('error', () => {});
});
server.listen(port, '127.0.0.1');
process.on('message', ({ fanOut }) => {
  if (!fanOut) return void process.send({ connections: sockets.length });
  owed = sockets.length;
  for (const socket of sockets) socket.write(message);
});
process.send('ready');
process.on('disconnect', () => process.exit());
