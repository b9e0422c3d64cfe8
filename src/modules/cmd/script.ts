// Runs a script from a private temporary file.
import { rmSync } from 'node:fs';
import { extname } from 'node:path';
import type { Context } from '../../contract/context.ts';
import type { Dict } from '../../lang/values.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { shellQuote, startInBackground } from '../../system/programs.ts';
import { scratchPath } from '../../system/scratch.ts';
import { findSource, parseSource } from '../cp/sources.ts';
import { renderSource } from '../cp/templates.ts';
import { userNamed } from './environment.ts';
import type { RunOptions } from './options.ts';
import { type CommandResult, runCommand } from './run.ts';

export interface Script {
  readonly source: string;
  /** Text is appended to the command line as it is. */
  readonly args?: string | readonly string[] | undefined;
  readonly variables: readonly (Dict | undefined)[];
}

/** Undefined if there is no such source. */
export async function runScript(
  context: Context,
  script: Script,
  options: RunOptions,
): Promise<CommandResult | undefined> {
  const { template, saltenv = context.saltenv } = options;
  const source = parseSource(script.source, saltenv);
  const file = await findSource(context, source);
  if (!file) return undefined;
  const raw = await file.read();
  const content = template
    ? await renderSource(context, { engine: template, saltenv, variables: script.variables }, source, raw)
    : raw;
  const args = typeof script.args === 'string' ? script.args : script.args?.map(shellQuote).join(' ');
  const extension = extname(script.source.replace(/\?.*/s, ''));
  return withScriptFile(content, extension, options, (path) =>
    runCommand(context, args ? `${shellQuote(path)} ${args}` : shellQuote(path), { ...options, template: undefined }),
  );
}

/** The file is in `cwd` when there is one, which is the way round a /tmp mounted noexec. */
export async function withScriptFile(
  content: string | Buffer,
  extension: string,
  { cwd, runas }: RunOptions,
  run: (path: string) => Promise<CommandResult>,
): Promise<CommandResult> {
  const path = scratchPath(cwd) + extension;
  writeAtomically(path, content, { mode: 0o500, uid: runas ? userNamed(runas).uid : undefined });
  let result: CommandResult | undefined;
  try {
    return (result = await run(path));
  } finally {
    // A script in the background may not have opened its file yet.
    if (result?.retcode === null) {
      await startInBackground([
        '/bin/sh',
        '-c',
        'while kill -0 "$1"; do sleep 1; done; rm -f -- "$2"',
        'sh',
        String(result.pid),
        path,
      ]);
    } else {
      rmSync(path, { force: true });
    }
  }
}
