// A master and three minions in a scratch folder, with the tree in examples/ applied. It is also `npm start`.
import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { messageOf } from '../../system/failure.ts';
import { BRINE_VERSION } from '../../system/version.ts';

const ROLES = { web1: 'web', web2: 'web', db1: 'database' };
const PATIENCE_MS = 60_000;

const command = new Command('brine-demo')
  .description('Start a master and three minions in a scratch folder, and apply an example tree. It needs no root.')
  .version(`brine-demo ${BRINE_VERSION}`, '--version')
  .option('--once', 'stop the fleet when the tree has been applied');
const flags = command.parse().opts<{ once?: boolean }>();
const project = fileURLToPath(new URL('..', import.meta.url));
if (!existsSync(join(project, 'examples'))) command.error('The demo comes with the npm package and the .deb.');
const scratch = mkdtempSync(join(tmpdir(), 'brine-demo-'));
const masterConfig = join(scratch, 'master/etc');
const login = { user: 'demo', password: randomBytes(12).toString('base64url') };
const daemons: ChildProcess[] = [];
const { BRINE_DATABASE: _, ...environment } = process.env;
let isStopping = false;

function launch(name: string, args: string[], options: SpawnOptions): ChildProcess {
  return spawn(process.execPath, [join(project, 'dist', `${name}.js`), ...args], { env: environment, ...options });
}

async function run(name: string, args: string[], stdout: 'pipe' | 'inherit' = 'pipe'): Promise<string> {
  const child = launch(name, ['-c', masterConfig, ...args], { stdio: ['ignore', stdout, 'inherit'] });
  let output = '';
  child.stdout?.on('data', (chunk: Buffer) => (output += chunk.toString()));
  const [status] = (await once(child, 'close')) as [number | null];
  if (status !== 0) throw new Error(`${name} ${args.join(' ')} failed`);
  return output;
}

/** Resolves once it is up. JSON is YAML, so it serves as the configuration file. */
async function startDaemon(role: string, name: string, settings: object): Promise<void> {
  const folder = join(scratch, name, 'etc');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, role), JSON.stringify({ root_dir: join(scratch, name), ...settings }, null, 2), {
    mode: 0o600,
  });
  // A session of its own keeps Ctrl-C from it, so that `stop` decides the order.
  const child = launch(`brine-${role}`, ['-c', folder, '-l', 'error'], {
    detached: true,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  daemons.push(child);
  child.once('exit', () => stop(1, `The ${role} ${name} ended unexpectedly.`));
  const [problem] = (await once(child, 'message')) as [string];
  if (problem) throw new Error(problem);
}

/** Both are held at once, so that they differ. */
async function freePorts(): Promise<[number, number]> {
  const servers = [0, 1].map(() => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports as [number, number];
}

async function waitForMinions(): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  const present = async () => JSON.parse(await run('brine-run', ['--out=json', 'manage.present'])) as string[];
  while ((await present()).length < Object.keys(ROLES).length) {
    if (performance.now() > deadline) throw new Error('the minions did not connect');
    await sleep(200);
  }
}

async function stop(status: number, message?: string): Promise<void> {
  if (isStopping) return;
  isStopping = true;
  if (message) console.error(message);
  for (const child of daemons.reverse()) {
    if (child.exitCode === null && child.signalCode === null && child.kill()) await once(child, 'exit');
  }
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  process.exit(status);
}

/** What to put before a command's name to get this installation's. */
function commandPrefix(): string {
  if (!existsSync(join(project, 'bin'))) return '';
  const { INIT_CWD, PATH = '' } = process.env;
  if (INIT_CWD) return `${relative(INIT_CWD, join(project, 'bin')) || '.'}/`;
  const folder = dirname(process.argv[1] ?? '');
  return PATH.split(':').includes(folder) ? '' : `${join(project, 'bin')}/`;
}

function suggestCommands(apiPort: number): void {
  const bin = commandPrefix();
  console.log(`
The fleet is running in ${scratch}, with a copy of examples/ in its tree/ folder.

    Console:   http://127.0.0.1:${apiPort}/console
    User:      ${login.user}
    Password:  ${login.password}

Try these in another terminal:

    export BRINE_CONFIG_DIR=${masterConfig}
    ${bin}brine '*' test.ping
    ${bin}brine -G role:web pillar.items
    ${bin}brine '*' state.apply test=True
    ${bin}brine --async '*' cmd.run 'sleep 20'
    ${bin}brine-run jobs.active

Ctrl-C stops the fleet and deletes that folder.`);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop(flags.once ? 130 : 0));
try {
  const [[port, apiPort], tree] = [await freePorts(), join(scratch, 'tree')];
  cpSync(join(project, 'examples'), tree, { recursive: true });
  await startDaemon('master', 'master', {
    interface: '127.0.0.1',
    ret_port: port,
    file_roots: { base: [join(tree, 'salt')] },
    pillar_roots: { base: [join(tree, 'pillar')] },
    autosign_file: 'autosign',
    rest_cherrypy: { host: '127.0.0.1', port: apiPort, disable_ssl: true },
    sharedsecret: login.password,
    external_auth: { sharedsecret: { [login.user]: ['.*', '@runner', '@wheel', '@jobs'] } },
  });
  // Other users of this host can reach the port too, so keys are taken on trust only until the three have joined.
  writeFileSync(join(masterConfig, 'autosign'), Object.keys(ROLES).join('\n'), { mode: 0o600 });
  await Promise.all(
    Object.entries(ROLES).map(([id, role]) =>
      startDaemon('minion', id, { id, master: `127.0.0.1:${port}`, grains: { role } }),
    ),
  );
  await waitForMinions();
  rmSync(join(masterConfig, 'autosign'));
  console.log("$ brine '*' state.apply");
  await run('brine', ['*', 'state.apply'], 'inherit');
  if (flags.once) await stop(0);
  else suggestCommands(apiPort);
} catch (error) {
  await stop(1, `The demo failed: ${messageOf(error)}`);
}
