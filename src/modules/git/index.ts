// Questions about a git working copy.
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { expandHome } from '../../system/accounts.ts';
import { BrineError } from '../../system/failure.ts';
import { runCommand } from '../cmd/run.ts';

const cwd = p.text;
const options = {
  user: p.text.optional(),
  password: p.notNeeded,
  ignore_retcode: p.bool.default(false),
  output_encoding: p.text.optional(),
};

async function parseRevision(
  context: Context,
  { cwd, user, ignore_retcode, output_encoding }: Args<typeof options> & { cwd: string },
  words: readonly string[],
): Promise<string> {
  const { retcode, stdout, stderr } = await runCommand(context, ['git', 'rev-parse', ...words], {
    cwd: expandHome(user ? cwd.replace(/^~(?=\/|$)/, () => `~${user}`) : cwd),
    runas: user,
    ignore_retcode,
    output_encoding,
  });
  if (retcode === 0) return stdout;
  throw new BrineError('function.failed', `git failed in ${cwd}: ${stderr}`);
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'git.current_branch',
    doc: 'The branch that is checked out, or HEAD if none is.',
    example: 'git.current_branch /srv/app',
    needsProgram: 'git',
    params: { cwd, ...options },
    run: (context, args) => parseRevision(context, args, ['--abbrev-ref', 'HEAD']),
  }),
  defineFunction({
    name: 'git.revision',
    doc: 'The id of the object that a revision names.',
    example: 'git.revision /srv/app short=True',
    needsProgram: 'git',
    params: { cwd, rev: p.text.default('HEAD'), short: p.bool.default(false), ...options },
    run: (context, args) =>
      parseRevision(context, args, ['--verify', ...(args.short ? ['--short'] : []), '--end-of-options', args.rev]),
  }),
];
