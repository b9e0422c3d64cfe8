// Gives git a remote's credentials through owner-only files, so that none is in any process's arguments or environment.
import { accessSync, constants, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../lang/shlex.ts';
import { BrineError, errorCode } from '../system/failure.ts';
import type { GitOptions } from './program.ts';
import type { Remote } from './remotes.ts';

type Access = Pick<GitOptions, 'config' | 'env'>;

/** ssh also asks this whether to trust an unknown host, and gets no answer. */
const ASKPASS = '#!/bin/sh\ncase $1 in *passphrase*) exec cat "${0%/*}/passphrase" ;; esac\nexit 1\n';

/** `folder` is made for the secrets, and removed afterwards. */
export async function withAccess<T>(remote: Remote, folder: string, work: (access: Access) => Promise<T>): Promise<T> {
  const remove = () => rmSync(folder, { recursive: true, force: true });
  remove();
  mkdirSync(folder, { mode: 0o700 });
  try {
    if (/^https?:/i.test(remote.url)) return await work(webAccess(remote, folder));
    return await work(/^(file:|git:\/\/|\/)/.test(remote.url) ? {} : sshAccess(remote, folder));
  } finally {
    remove();
  }
}

function webAccess({ url, user, password, ssl_verify, ca_bundle }: Remote, folder: string): Access {
  const config = ssl_verify ? [] : ['http.sslVerify=false'];
  if (user) {
    const file = join(folder, 'login');
    writeFileSync(file, `username=${user}\npassword=${password}\n`, { mode: 0o600 });
    // The empty entry keeps the user's own helpers from storing the login. A redirect to another host does not get it.
    const helper = `!f() { test "$1" != get || cat ${shellQuote(file)}; }; f`;
    config.push('credential.helper=', `credential.${/^\w+:\/\/[^/]*/.exec(url)?.[0]}.helper=${helper}`);
  }
  return { config, env: ca_bundle ? { GIT_SSL_CAINFO: ca_bundle } : {} };
}

function sshAccess({ privkey, passphrase, known_hosts }: Remote, folder: string): Access {
  const options: string[] = [];
  if (privkey) options.push('-o', 'IdentitiesOnly=yes', '-i', readable('privkey', privkey));
  if (known_hosts) options.push('-o', `UserKnownHostsFile="${readable('known_hosts', known_hosts)}"`);
  const command = [process.env.GIT_SSH_COMMAND ?? 'ssh', ...options.map(shellQuote)].join(' ');
  // Without options of Brine's, the user's own core.sshCommand stays in force.
  const env = options.length > 0 ? { GIT_SSH_COMMAND: command } : {};
  if (!passphrase) return { env: { ...env, SSH_ASKPASS_REQUIRE: 'never' } };
  const askpass = join(folder, 'askpass');
  writeFileSync(join(folder, 'passphrase'), `${passphrase}\n`, { mode: 0o600 });
  writeFileSync(askpass, ASKPASS, { mode: 0o700 });
  // OpenSSH before 8.4 asks the program only if there is a display.
  return {
    env: { ...env, SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: 'force', DISPLAY: process.env.DISPLAY ?? 'none' },
  };
}

/** ssh would go on without the file, and blame the server. */
function readable(option: string, path: string): string {
  try {
    if (!path.startsWith('~')) accessSync(path, constants.R_OK);
    return path;
  } catch (error) {
    throw new BrineError('config.invalid', `its ${option} ${path} cannot be read (${errorCode(error)})`);
  }
}
