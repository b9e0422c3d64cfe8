// The options with which a command logs in, and reaches a master on another host.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { type Command, Option } from 'commander';
import { writeAtomically } from '../system/atomic.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import { readSystemFile } from '../system/read.ts';
import type { Access } from './master-access.ts';
import { writeFully } from './streams.ts';

export interface AccessFlags {
  url?: string;
  token?: string;
  caFile?: string;
  auth?: string;
  username?: string;
  password?: string;
  makeToken?: boolean;
}

export function addAccessOptions(command: Command, authFlags = '-a, --auth <backend>'): Command {
  return command
    .addOption(new Option('--url <urls>', "use a master's API; several have commas between them").env('BRINE_URL'))
    .addOption(
      new Option('--token <token>', 'an API token; other users cannot see it in the environment').env('BRINE_TOKEN'),
    )
    .addOption(new Option('--ca-file <file>', 'trust these certificates for --url').env('BRINE_CA_FILE'))
    .option(authFlags, 'log in with this backend of external_auth')
    .option('--username <name>', 'for the login; asked for if left out')
    .option('--password <password>', 'for the login; asked for if left out')
    .option('-T, --make-token', 'keep the session, so that later commands need no password');
}

async function ask(what: string, isSecret: boolean): Promise<string> {
  if (!process.stdin.isTTY)
    throw new BrineError('argument.invalid', `--auth needs --${what} where there is no terminal to ask at`);
  const silent = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({
    input: process.stdin,
    output: isSecret ? silent : process.stderr,
    terminal: true,
  });
  terminal.once('SIGINT', () => (terminal.close(), process.kill(process.pid, 'SIGINT')));
  if (isSecret) writeFully(2, `${what}: `);
  try {
    return await terminal.question(`${what}: `);
  } finally {
    terminal.close();
    if (isSecret) writeFully(2, '\n');
  }
}

export async function accessOf(flags: AccessFlags): Promise<Access> {
  const { url = '', token, caFile, auth: eauth } = flags;
  if (!eauth && (flags.makeToken || (flags.username ?? flags.password) !== undefined))
    throw new BrineError('argument.invalid', '--username, --password and --make-token need --auth');
  const urls = url.split(',').filter(Boolean);
  let ca: string | undefined;
  try {
    ca = caFile && readFileSync(caFile, 'utf8');
  } catch (error) {
    throw new BrineError('argument.invalid', `--ca-file cannot be read: ${messageOf(error)}`);
  }
  if (!eauth && (token || (!url && process.getuid?.() === 0)))
    return { urls, ca, proof: token ? { token } : undefined };

  // A kept token goes only to the master that gave it.
  const file = join(homedir(), '.brine_token');
  const [place, kept, until] = readSystemFile(file)?.trimEnd().split('\n') ?? [];
  const isKept = place === (url || 'local') && kept !== undefined && !flags.makeToken && flags.username === undefined;
  if (isKept && Number(until) > Date.now()) return { urls, ca, proof: { token: kept } };
  if (!eauth) return { urls, ca };
  const username = flags.username ?? (await ask('username', false));
  const proof = { eauth, username, password: flags.password ?? (await ask('password', true)) };
  const keep = (fresh: string, ttlMs: number) =>
    writeAtomically(file, `${url || 'local'}\n${fresh}\n${Date.now() + ttlMs}\n`, { mode: 0o600 });
  return { urls, ca, proof, onToken: flags.makeToken ? keep : undefined };
}
