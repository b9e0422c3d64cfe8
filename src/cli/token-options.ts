// The options of `brine-key` for join tokens.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Control } from '../client/control-api.ts';
import { MAX_TOKEN_TTL_MS } from '../client/join-api.ts';
import { Dict, dict } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { operatorName } from '../system/operator.ts';
import { formatTime, parseDuration } from '../system/time.ts';
import { EXIT } from './command.ts';
import type { Printer } from './printer.ts';
import { say, warn } from './streams.ts';

export interface TokenFlags {
  issueToken?: string | true;
  listTokens?: boolean;
  revokeToken?: string;
  ttl?: number;
  out?: string;
  outFile?: string;
  quiet?: boolean;
}

const USUAL_TTL_MS = 3_600_000;

function readTtl(text: string): number {
  const ms = parseDuration(text);
  if (!ms || ms > MAX_TOKEN_TTL_MS) throw new InvalidArgumentError('It must be a time such as 10m, and at most 30d.');
  return ms;
}

function readGlob(text: string): string {
  if (text === '' || text.length > 255) throw new InvalidArgumentError('It must have 1 to 255 characters.');
  // The command's other options take several ids with commas, and this token would fit none of them.
  if (text.replace(/\[[^\]]+\]/g, '').includes(','))
    throw new InvalidArgumentError("It must be one glob, such as 'web[12]', since a token is for one host.");
  return text;
}

/** `others` are the command's other actions, with which these cannot be combined. */
export function addTokenOptions(command: Command, others: readonly string[]): Command {
  const actions = [
    new Option('--issue-token [glob]', 'print a token with which one host can join, as an id of this glob').argParser(
      readGlob,
    ),
    new Option('--list-tokens', 'list the join tokens'),
    new Option('--revoke-token <label>', 'withdraw a join token, by its label in that list'),
  ];
  for (const action of actions) {
    const rivals = actions.filter((each) => each !== action).map((each) => each.attributeName());
    command.addOption(action.conflicts([...others, ...rivals]));
  }
  return command.option('--ttl <time>', 'how long the token can be used (1h)', readTtl);
}

export function isAboutTokens({ issueToken, listTokens, revokeToken, ttl }: TokenFlags): boolean {
  if (ttl !== undefined && !issueToken) throw new BrineError('argument.invalid', '--ttl needs --issue-token');
  return (issueToken ?? listTokens ?? revokeToken) !== undefined;
}

export async function manageTokens(control: Control, printer: Printer, flags: TokenFlags): Promise<number> {
  const { issueToken, revokeToken, ttl = USUAL_TTL_MS } = flags;
  if (issueToken) {
    const ids = issueToken === true ? '*' : issueToken;
    const { token, label, expiresAt } = await control('join.issue', { ids, ttlMs: ttl, user: operatorName() });
    const expires = formatTime(expiresAt);
    if (flags.out ?? flags.outFile) await printer.print(dict({ token, label, ids, expires }));
    else say(token);
    if (!flags.quiet) warn(`Token ${label} works once, until ${expires}. On the new host: brine-minion --join TOKEN`);
  } else if (revokeToken === undefined) {
    const tokens = await control('join.list', null);
    await printer.print(new Dict(tokens.map(({ label, ...about }) => [label, dict(about)])));
  } else if (!(await control('join.revoke', revokeToken.slice(0, 255)))) {
    throw new BrineError('argument.invalid', 'no token that can still be used has that label: see --list-tokens');
  } else if (!flags.quiet) say(`Token ${revokeToken} revoked.`);
  return EXIT.ok;
}
