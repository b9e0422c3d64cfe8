// Real processes for a test, all of which end with it.
import { spawn } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** Calls `look` until it returns something true, and returns that. */
export async function until(look, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(50)) {
    const seen = await look();
    if (seen) return seen;
    if (Date.now() > deadline) throw new Error(`Never became true: ${look}`);
  }
}

const taken = new Set();

/** From below the ephemeral range, so that no outgoing connection takes it while its server restarts. */
export async function freePort() {
  for (;;) {
    const [port, server] = [randomInt(10_000, 32_000), createServer()];
    const isFree = await once(server.listen(port), 'listening').then(Boolean, () => false);
    if (!isFree) continue;
    await once(server.close(), 'close');
    if (!taken.has(port) && taken.add(port)) return port;
  }
}

export async function isListening(port) {
  const socket = connect(port, '127.0.0.1');
  const isOpen = await once(socket, 'connect').then(Boolean, () => false);
  socket.destroy();
  return isOpen;
}

export function signal(pid, name) {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

export function isRunning(pid) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return false;
  }
}

/** Processes that share a tag in their environment, which also finds those that have left their parents. */
export class Group {
  tag = randomUUID();
  /** All that those started with `serve` have printed. */
  log = '';
  #children = [];

  #spawn(program, args, { env, ...options } = {}) {
    const child = spawn(program, args, { ...options, env: { ...process.env, ...env, TEST_GROUP: this.tag } });
    this.#children.push(child);
    return child;
  }

  serve(program, args, options) {
    const child = this.#spawn(program, args, options);
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (this.log += chunk));
    return child;
  }

  /** The promise has the process as its `child`. */
  run(program, args, options) {
    const child = this.#spawn(program, args, options);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
    return Object.assign(ended, { child, output });
  }

  pids() {
    const hasTag = (name) => {
      try {
        return readFileSync(`/proc/${name}/environ`, 'latin1').includes(`TEST_GROUP=${this.tag}`);
      } catch {
        return false;
      }
    };
    return readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name) && hasTag(name))
      .map(Number);
  }

  /** As a power cut would: freezing first keeps one from reacting to the end of another. */
  async killAll() {
    for (let pids; (pids = this.pids()).length > 0; await sleep(20))
      for (const name of ['SIGSTOP', 'SIGKILL']) for (const pid of pids) signal(pid, name);
    // Redis and nginx overwrite their environment with a title.
    for (const child of this.#children) child.kill('SIGKILL');
  }
}
