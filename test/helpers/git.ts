// A repository for one test, and git's own HTTP backend behind TLS and a password.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { writeFiles } from './context.ts';
import { needProgram } from './servers.ts';

export class Repository {
  constructor(test, folder) {
    needProgram(test, 'git');
    this.folder = folder;
    mkdirSync(folder, { recursive: true });
    this.git('init', '-qb', 'master');
  }

  git(...args) {
    const author = ['-c', 'user.name=ops', '-c', 'user.email=ops@example.test', '-c', 'commit.gpgSign=false'];
    return execFileSync('git', [...author, ...args], { cwd: this.folder, encoding: 'utf8' }).trim();
  }

  commit(files, ...flags) {
    writeFiles(this.folder, files);
    this.git('add', '-A');
    this.git('commit', '-qm', 'change', ...flags);
    return this.git('rev-parse', 'HEAD');
  }
}

function processList() {
  const read = (pid, name) => {
    try {
      return readFileSync(`/proc/${pid}/${name}`, 'latin1');
    } catch {
      return '';
    }
  };
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids
    .filter((pid) => read(pid, 'environ').includes('TEST_GROUP='))
    .map((pid) => read(pid, 'cmdline') + read(pid, 'environ'));
}

/** Serves the repositories under `root`. `processes` has the arguments and environments of all that ran during a login. */
export async function startGitServer(test, root, login) {
  const subject = '-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1';
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert ${subject}`;
  execFileSync(needProgram(test, 'openssl'), request.split(' '), { cwd: root, stdio: 'ignore' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(root, name)));
  const state = { mood: 'up', processes: '', authority: join(root, 'cert') };
  const server = createServer({ key, cert }, async (incoming, response) => {
    if (state.mood === 'mute') return;
    if (state.mood === 'down') return void response.writeHead(503).end();
    if (incoming.headers.authorization !== `Basic ${Buffer.from(login).toString('base64')}`)
      return void response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    state.processes ||= processList().join('\n');
    const [path, query = ''] = incoming.url.split('?');
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: incoming.headers['git-protocol'],
      PATH_INFO: path,
      QUERY_STRING: query,
      REQUEST_METHOD: incoming.method,
      CONTENT_TYPE: incoming.headers['content-type'],
      HTTP_CONTENT_ENCODING: incoming.headers['content-encoding'],
    };
    const backend = spawn('git', ['http-backend'], { env });
    incoming.pipe(backend.stdin.on('error', () => {}));
    const output = await buffer(backend.stdout);
    const end = output.indexOf('\r\n\r\n');
    const lines = output.toString('latin1', 0, end).split('\r\n');
    const headers = Object.fromEntries(lines.map((line) => line.split(': ')));
    response.writeHead(parseInt(headers.Status ?? '200'), headers).end(output.subarray(end + 4));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  test.onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(state, { url: `https://127.0.0.1:${server.address().port}` });
}
