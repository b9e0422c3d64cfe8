// Real masters and minions in a scratch folder, driven through the real commands.
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeFiles } from './files.ts';
import { freePort, Group, isListening, until } from './processes.ts';

const DIST = fileURLToPath(new URL('../../dist', import.meta.url));

class Host extends Group {
  constructor(fleet, role, name, settings, { dist = DIST, env = {} } = {}) {
    super();
    Object.assign(this, { fleet, role, name, dist, env, folder: join(fleet.root, name), settings: {} });
    this.data = join(this.folder, 'var/lib/brine', role);
    this.configure({ root_dir: this.folder, log_level: 'info', ...settings });
    fleet.groups.push(this);
  }

  configure(settings) {
    Object.assign(this.settings, settings);
    const lines = Object.entries(this.settings).map(([name, value]) => `${name}: ${JSON.stringify(value)}\n`);
    writeFiles(this.folder, { [this.role]: lines.join('') });
    return this;
  }

  #argv(command, args) {
    return [process.execPath, [join(this.dist, `${command}.js`), '-c', this.folder, ...args], { env: this.env }];
  }

  start() {
    this.daemon = this.serve(...this.#argv(`brine-${this.role}`, []));
    this.exited = once(this.daemon, 'exit');
    return this;
  }

  /** Signals the daemon alone. */
  async stop(signal = 'SIGTERM') {
    this.daemon.kill(signal);
    return (await this.exited)[0];
  }

  command(name, ...args) {
    return this.run(...this.#argv(name, args));
  }

  async json(name, ...args) {
    const { stdout, stderr } = await this.command(name, '--out=json', ...args);
    if (!stdout) throw new Error(`${name} ${args.join(' ')} printed nothing: ${stderr}`);
    return JSON.parse(stdout);
  }

  logged(pattern) {
    return until(() => this.log.match(pattern));
  }
}

class Master extends Host {
  get address() {
    return `127.0.0.1:${this.settings.ret_port}`;
  }

  async ready() {
    await until(() => isListening(this.settings.ret_port));
    return this;
  }

  call(...args) {
    return this.json('brine', '--static', ...args);
  }

  runner(...args) {
    return this.json('brine-run', ...args);
  }

  async submit(...args) {
    const { stdout, stderr } = await this.command('brine', '--async', ...args);
    if (!/\d{20}/.test(stdout)) throw new Error(`No job was made: ${stderr}`);
    return /\d{20}/.exec(stdout)[0];
  }

  /** Waits for a job to have this status on a minion, and returns the minion's entry. */
  reaches(jid, id, status) {
    return until(async () => {
      const entry = (await this.runner('jobs.status', jid))[id];
      return entry.status === status && entry;
    });
  }

  /** Waits until the log has this many events that match, and returns their data. */
  async events(tags, count) {
    const reading = this.command('brine-run', 'state.event', tags, `count=${count}`, 'cursor=0');
    await until(() => reading.child.exitCode !== null, 120_000);
    return (await reading).stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line.split('\t')[1])] : []));
  }

  async hasPresent(...ids) {
    await until(async () => {
      const present = await this.runner('manage.present');
      return ids.every((id) => present.includes(id));
    });
  }
}

export class Fleet {
  groups = [];

  /** `files` go under `root`, whose `salt` and `pillar` are the trees. `@` in them stands for `root`. */
  constructor({ onTestFinished, onTestFailed }, files = {}) {
    this.root = mkdtempSync(join(tmpdir(), 'brine-'));
    this.write({ 'salt/.keep': '', 'pillar/.keep': '', ...files });
    onTestFailed(() => this.groups.forEach(({ name, log }) => console.error(`--- ${name}\n${log.slice(-3000)}`)));
    onTestFinished(async () => {
      await Promise.all(this.groups.map((group) => group.killAll()));
      rmSync(this.root, { recursive: true, force: true });
    });
  }

  write(files) {
    const placed = Object.entries(files).map(([path, text]) => [path, text.replaceAll('@/', `${this.root}/`)]);
    writeFiles(this.root, Object.fromEntries(placed));
  }

  path(name) {
    return join(this.root, name);
  }

  /** The lines of a file under `root`, or none. */
  lines(name) {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), 'utf8').split('\n').filter(Boolean) : [];
  }

  /** Configured, and not started. */
  async master(settings = {}, name = 'boss', options = {}) {
    const roots = { file_roots: { base: [this.path('salt')] }, pillar_roots: { base: [this.path('pillar')] } };
    const own = { master_id: name, interface: '127.0.0.1', ret_port: await freePort(), auto_accept: true };
    return new Master(this, 'master', name, { ...own, ...roots, ...settings }, options);
  }

  /** Configured, and not started. */
  minion(name, master, settings = {}, options = {}) {
    return new Host(this, 'minion', name, { id: name, master, acceptance_wait_time: 1, ...settings }, options);
  }
}

/** One master on SQLite, with these minions answering. */
export async function startFleet(test, { ids = ['web1'], files = {}, master: own = {}, minion: theirs = {} } = {}) {
  const fleet = new Fleet(test, files);
  const master = await (await fleet.master(own)).start().ready();
  const minions = ids.map((id) => fleet.minion(id, master.address, theirs).start());
  await master.hasPresent(...ids);
  return { fleet, master, minions, minion: minions[0] };
}
