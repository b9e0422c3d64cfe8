// Real masters, with simulated minions.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { connectToMaster } from '../src/client/connection.ts';
import { clientOver } from '../src/client/library.ts';
import { loadConfig } from '../src/config/load.ts';
import { until } from '../test/helpers/processes.ts';

export const FLEET_SIZE = Number(process.env.BENCH_MINIONS ?? 10_000);
const MINIONS_PER_PROCESS = 5000;

/** One of this folder's programs. `ask` sends it a message and gives its reply. */
export function startProgram(group, name, settings) {
  const script = fileURLToPath(new URL(`${name}.js`, import.meta.url));
  const child = group.serve(process.execPath, [script, JSON.stringify(settings)], {
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const ended = once(child, 'exit').then(() => Promise.reject(new Error(`${name} ended: ${group.log}`)));
  const reply = async () => (await Promise.race([once(child, 'message'), ended]))[0];
  const isReady = reply();
  const ask = async (message = {}) => {
    await isReady;
    child.send(message);
    return reply();
  };
  return { child, ask };
}

export async function startMaster(fleet, settings = {}, name = 'boss') {
  const master = await (await fleet.master({ log_level: 'warning', ...settings }, name)).start().ready();
  return Object.assign(master, { client: await clientOf(master) });
}

export async function clientOf(master) {
  const control = await connectToMaster(loadConfig('master', master.folder), { patienceMs: 60_000 });
  return Object.assign(
    clientOver(control, 120, () => {}),
    { control },
  );
}

/** Resolves once all have joined. Their ids are `prefix` and a number from `first` on. */
export async function simulate(fleet, masters, count, { prefix = 'sim', first = 0, name = '' } = {}) {
  const host = fleet.minion(`${name}${prefix}-${first}`, masters);
  const programs = [];
  for (let done = 0; done < count; done += MINIONS_PER_PROCESS) {
    const share = { first: first + done, count: Math.min(MINIONS_PER_PROCESS, count - done) };
    programs.push(startProgram(host, 'simulator', { folder: host.folder, prefix, ...share }));
  }
  const tally = async (message) => {
    const replies = await Promise.all(programs.map(({ ask }) => ask(message)));
    const total = (field) => replies.reduce((sum, reply) => sum + reply[field], 0);
    return { connected: total('connected'), drops: total('drops') };
  };
  await until(async () => (await tally()).connected === count, 1_200_000);
  return { tally, stop: () => host.killAll() };
}

/** A ping counts only if everyone has answered it. */
export async function ping({ client }, target, count, options) {
  const answers = Object.values(await client.cmd(target, 'test.ping', options));
  assert.equal(answers.filter(({ status, value }) => status === 'succeeded' && value === true).length, count);
}
