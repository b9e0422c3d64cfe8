// Runs a language's package manager as `cmd.run_all` would: as a user, with what that user's profile sets.
import { type Context, quietly } from '../../contract/context.ts';
import { callFunction } from '../../contract/registry.ts';
import { str } from '../../lang/repr.ts';
import { type Dict, dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { hideLogins } from '../../system/logins.ts';
import type { ToolResult } from '../../system/tools.ts';

export interface Setting {
  readonly user?: string | undefined;
  readonly cwd?: string | undefined;
  readonly env?: Readonly<Record<string, string>> | undefined;
}

export async function runAs(
  context: Context,
  argv: readonly string[],
  { user, cwd, env }: Setting,
): Promise<ToolResult> {
  const options = dict({
    runas: user || undefined,
    cwd: cwd || undefined,
    env: dict(env),
    python_shell: false,
    ignore_retcode: true,
    // The address of an index may hold a password.
    output_loglevel: 'quiet',
  });
  const result = (await callFunction(quietly(context), 'cmd.run_all', [[...argv]], options)) as Dict;
  const text = (key: string) => str(result.get(key) ?? '');
  return { program: argv[0]!, status: Number(text('retcode')), stdout: text('stdout'), stderr: text('stderr') };
}

/** These programs differ in where they accept `--`, so a name that could be an option is refused. */
export function notAnOption(name: string): string {
  if (/^\s*[^\s-]/.test(name)) return name;
  throw new BrineError('argument.invalid', `'${hideLogins(name)}' cannot be the name of a package`);
}
