// PostgreSQL, HAProxy and nginx from the system's packages, each started for one test.
import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, Group, isListening, until } from './processes.ts';

const POSTGRES = '/usr/lib/postgresql';
const versions = existsSync(POSTGRES) ? readdirSync(POSTGRES).map((version) => join(POSTGRES, version, 'bin')) : [];
const FOLDERS = [...versions, ...process.env.PATH.split(':'), '/usr/sbin'];

/** Skips the test where the program is missing, unless BRINE_TEST_ALL is set, as it is in CI. */
export function needProgram(test, name) {
  const path = FOLDERS.map((folder) => join(folder, name)).find((each) => existsSync(each));
  if (path) return path;
  if (process.env.BRINE_TEST_ALL) throw new Error(`${name} is not installed`);
  return test.skip(`${name} is not installed`);
}

function workplace(test, stop = async () => {}) {
  const [group, folder] = [new Group(), mkdtempSync(join(tmpdir(), 'brine-server-'))];
  test.onTestFinished(async () => {
    await stop();
    await group.killAll();
    rmSync(folder, { recursive: true, force: true });
  });
  return { group, folder };
}

export async function startPostgres(test, { isDurable = false } = {}) {
  const [initdb, control] = [needProgram(test, 'initdb'), needProgram(test, 'pg_ctl')];
  // PostgreSQL refuses to run as root.
  const idOf = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  const owner = process.getuid() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : {};
  const run = async (program, ...args) => {
    const { status, stderr } = await group.run(program, ['-D', join(folder, 'data'), ...args], { ...owner, cwd: '/' });
    if (status !== 0) throw new Error(`${program} failed: ${stderr}`);
  };
  const stop = (mode = 'fast') => run(control, '-m', mode, 'stop');
  const { group, folder } = workplace(test, () => stop('immediate').catch(() => {}));
  const port = await freePort();
  const options = `-h 127.0.0.1 -p ${port} -k ${folder} -c fsync=${isDurable ? 'on' : 'off'}`;
  const start = () => run(control, '-o', options, '-l', join(folder, 'log'), '-w', 'start');
  if (owner.uid) chownSync(folder, owner.uid, owner.gid);
  await run(initdb, '-U', 'brine', '-A', 'trust', '--no-sync', '--no-locale', '-E', 'UTF8');
  await start();
  return { url: `postgres://brine:s3cret@127.0.0.1:${port}/postgres`, start, stop };
}

/** Round robin over the masters, with no stickiness. */
export async function startHaproxy(test, masters, { serverOptions = '', lines = [] } = {}) {
  const program = needProgram(test, 'haproxy');
  const [{ group, folder }, port] = [workplace(test), await freePort()];
  const config = [
    'global\nmaxconn 400\ndefaults\nmode tcp\nbalance roundrobin\noption redispatch 1',
    'timeout connect 1s\ntimeout client 30s\ntimeout server 30s',
    `listen brine\nbind 127.0.0.1:${port}`,
    ...lines,
    ...masters.map(({ name, address }) => `server ${name} ${address} check inter 300ms rise 1 fall 2 ${serverOptions}`),
  ];
  writeFileSync(join(folder, 'config'), `${config.join('\n')}\n`);
  group.serve(program, ['-db', '-f', join(folder, 'config')]);
  await until(() => isListening(port));
  return { address: `127.0.0.1:${port}`, port };
}

/** Ends TLS with a certificate of its own, which is returned as `authority`. */
export async function startNginx(test, masters) {
  const [program, openssl] = [needProgram(test, 'nginx'), needProgram(test, 'openssl')];
  const [{ group, folder }, port] = [workplace(test), await freePort()];
  const subject = '-subj /CN=localhost -addext subjectAltName=DNS:localhost';
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert ${subject}`;
  await group.run(openssl, request.split(' '), { cwd: folder });
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${folder};`);
  const config = `daemon off; master_process off; pid ${folder}/pid; events {}
    http {
      access_log off; ${temporary.join(' ')}
      upstream brine { ${masters.map(({ address }) => `server ${address};`).join(' ')} }
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate ${folder}/cert; ssl_certificate_key ${folder}/key;
        location / {
          proxy_pass http://brine; proxy_http_version 1.1;
          proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;
          proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
        }
      }
    }`;
  writeFileSync(join(folder, 'config'), config);
  group.serve(program, ['-e', 'stderr', '-c', join(folder, 'config')]);
  await until(() => isListening(port));
  return { url: `wss://localhost:${port}/brine`, authority: join(folder, 'cert') };
}
