// Sends SQL to MySQL or MariaDB through its command-line client.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { type Args, p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { str } from '../../lang/repr.ts';
import { BrineError, type FailureCode } from '../../system/failure.ts';
import { withScratchFolder } from '../../system/scratch.ts';
import { runTool } from '../../system/tools.ts';
import { which } from '../../system/which.ts';

const text = p.text.optional().keywordOnly();

export const connectionParams = {
  connection_host: text,
  connection_port: text,
  connection_user: text,
  connection_pass: text,
  connection_db: text,
  connection_unix_socket: text,
  connection_default_file: text,
  connection_charset: p.notNeeded.keywordOnly(),
  connection_default_group: p.unsupported.keywordOnly(),
};
export type Connection = Partial<Args<typeof connectionParams>>;

/** What a dry run may meet before the server is there, or has its password. */
export const NOT_YET: readonly FailureCode[] = [
  'cmd.not_started',
  'database.unreachable',
  'database.refused',
  'file.not_found',
];

export const quoteName = (name: string) => `\`${name.replaceAll('`', '``')}\``;
export const quoteText = (value: string) => `'${value.replace(/['\\]/g, '$&$&').replaceAll('\0', '\\0')}'`;
export const quoteAccount = (user: string, host: string) => `${quoteText(user)}@${quoteText(host)}`;

/** Error numbers are the same in every language. */
const CAUSES: readonly (readonly [FailureCode, readonly number[]])[] = [
  ['database.unreachable', [2002, 2003, 2005, 2006, 2013]],
  ['permission.denied', [1044, 1142, 1227]],
  ['disk.full', [1021]],
];

/** As an option file, which keeps the password out of the command line. */
async function optionsOf(context: Context, given: Connection): Promise<string> {
  const option = async (name: 'host' | 'port' | 'user' | 'pass' | 'db' | 'unix_socket' | 'default_file') =>
    given[`connection_${name}`] ??
    (given.connection_default_file ? '' : str((await callFunction(context, 'config.option', [`mysql.${name}`])) ?? ''));
  const [file, host] = [await option('default_file'), await option('host')];
  const settings = Object.entries({
    host,
    // Given a port, newer clients would leave the socket for TCP.
    protocol: host === 'localhost' || (!host && !file) ? 'socket' : '',
    port: await option('port'),
    user: await option('user'),
    password: await option('pass'),
    socket: await option('unix_socket'),
  });
  const line = ([name, value]: [string, string]) =>
    value ? `${name}="${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n` : '';
  return `${file && readFileSync(file, 'utf8')}\n[client]\n${settings.map(line).join('')}[mysql]\n${line(['database', await option('db')])}`;
}

/** The lines that the statements print, each result under a line with the names of its columns. */
export function runScript(context: Context, connection: Connection, sql: string): Promise<string[][]> {
  return withScratchFolder(async (folder) => {
    writeFileSync(join(folder, 'options'), await optionsOf(context, connection), { mode: 0o600 });
    const program = which('mariadb', context.environment.PATH) ?? 'mysql';
    // Binary mode turns off the client's own commands, such as the one that runs a shell.
    const options = [
      `--defaults-file=${folder}/options`,
      '--batch',
      '--binary-mode',
      '--default-character-set=utf8mb4',
    ];
    const { status, stdout, stderr } = await runTool(context, [program, ...options], { input: sql });
    if (status === 0) return parseBatch(stdout);
    // The other lines quote the statement.
    const [reason = `${program} exited with status ${status}: ${stderr.split('\n', 1)[0]}`, number] =
      /^ERROR (\d+).*/m.exec(stderr) ?? [];
    throw new BrineError(
      CAUSES.find(([, numbers]) => numbers.includes(Number(number)))?.[0] ?? 'database.refused',
      reason,
    );
  });
}

/** The rows of one of our own statements, whose quoting relies on backslashes. */
export async function runSql(context: Context, connection: Connection, sql: string): Promise<string[][]> {
  return (await runScript(context, connection, `SET SESSION sql_mode = '';\n${sql}`)).slice(1);
}

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', 0: '\0', '\\': '\\' };

function parseBatch(output: string): string[][] {
  const unescape = (field: string) => field.replace(/\\([nt0\\])/g, (_, letter: string) => ESCAPES[letter]!);
  return output
    .split('\n')
    .slice(0, -1)
    .map((line) => line.split('\t').map(unescape));
}

export async function serverVersion(context: Context, connection: Connection): Promise<string> {
  return (await runSql(context, connection, 'SELECT VERSION();'))[0]![0]!;
}
