// The execution functions of `cmd`.
import { writeFileSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { asList, dict, type Value } from '../../lang/values.ts';
import { BrineError, failure } from '../../system/failure.ts';
import { which } from '../../system/programs.ts';
import { readSystemFile, wordsByLine } from '../../system/read.ts';
import { runInChroot } from './chroot.ts';
import { command, type RunOptions, runOptions } from './options.ts';
import { type CommandResult, resultToDict, runCommand } from './run.ts';
import { runScript, withScriptFile } from './script.ts';

function isJobsOwn(context: Context, name: string): boolean {
  return context.job.fun.split(',').includes(name);
}

/** A command that an operator typed gets a shell. One built by a template does not, unless it asks. */
function withShellRule(context: Context, name: string, options: RunOptions): RunOptions {
  return {
    ...options,
    python_shell: options.python_shell ?? (isJobsOwn(context, name) || context.opts.get('cmd_safe') === false),
  };
}

function checkPermitted(context: Context, name: string, words: string | readonly string[]): void {
  if (!isJobsOwn(context, name)) return;
  const line = typeof words === 'string' ? words : words.join(' ');
  const [denied = [], allowed = []] = ['cmd_blacklist_glob', 'cmd_whitelist_glob'].map((key) =>
    asList(context.opts.get(key)).map(str),
  );
  const matches = (glob: string) => fnmatch(line, glob);
  if (denied.some(matches) || (allowed.length > 0 && !allowed.some(matches))) {
    throw new BrineError(
      'permission.denied',
      "this minion's cmd_blacklist_glob or cmd_whitelist_glob does not permit the command",
    );
  }
}

function reportStatus(context: Context, result: CommandResult, options: RunOptions): CommandResult {
  if (!result.retcode || options.ignore_retcode) return result;
  const code = result.timedOut ? 'cmd.timeout' : 'cmd.exit_status';
  if (options.raise_err)
    throw new BrineError(code, `the command exited with status ${result.retcode}: ${result.stdout}`);
  context.job.fail(result.retcode, failure(code));
  return result;
}

function runner(
  name: string,
  doc: string,
  fixed: RunOptions,
  pick: (result: CommandResult) => Value,
): FunctionDeclaration {
  const { python_shell, ...others } = runOptions;
  const params = name === 'cmd.shell' ? { ...others, python_shell: python_shell.default(true) } : runOptions;
  return defineFunction({
    name,
    doc,
    example: `${name} 'ls -l /etc | wc -l'`,
    params: { cmd: command, ...params, kwargs: p.keywords },
    async run(context, { cmd, kwargs, ...given }) {
      for (const key of kwargs.keys()) context.log.warning(`${name} has no argument '${str(key)}', which is ignored`);
      checkPermitted(context, name, cmd);
      const options = withShellRule(context, name, { ...given, ...fixed });
      return pick(reportStatus(context, await runCommand(context, cmd, options), options));
    },
  });
}

function scriptRunner(
  name: string,
  doc: string,
  template: string | undefined,
  pick: (result: Value, retcode: Value) => Value,
) {
  return defineFunction({
    name,
    doc,
    example: `${name} salt://scripts/report.sh 'one "two words"'`,
    params: { source: p.text, args: command.optional(), ...runOptions, context: p.dict.optional(), kwargs: p.keywords },
    async run(context, args) {
      checkPermitted(context, name, [args.source, ...asList(args.args).map(str)]);
      const options = withShellRule(context, name, { ...args, template: args.template ?? template });
      const result = await runScript(context, { ...args, variables: [args.kwargs, args.context] }, options);
      if (result) return pick(resultToDict(reportStatus(context, result, options)), result.retcode);
      context.job.fail(1, failure('source.not_found'));
      return pick(resultToDict({ pid: 0, retcode: 1, stdout: '', stderr: '' }).set('cache_error', true), 1);
    },
  });
}

function codeRunner(name: string, doc: string, pick: (result: CommandResult) => Value): FunctionDeclaration {
  const { cwd, ...others } = runOptions;
  return defineFunction({
    name,
    doc,
    example: `${name} python3 'print(6 * 7)'`,
    params: { lang: p.text, code: p.text, cwd, args: p.textList.default([]), ...others },
    async run(context, { lang, code, args, ...options }) {
      checkPermitted(context, name, [lang, code]);
      const run = (path: string) => runCommand(context, [lang, path, ...args], options);
      return pick(reportStatus(context, await withScriptFile(code, '', { runas: options.runas }, run), options));
    },
  });
}

export const functions: FunctionDeclaration[] = [
  runner(
    'cmd.run',
    'Runs a command and returns its output and errors together.',
    { redirect_stderr: true },
    (result) => result.stdout,
  ),
  runner(
    'cmd.shell',
    'Like cmd.run, through a shell even from a template.',
    { redirect_stderr: true },
    (result) => result.stdout,
  ),
  runner('cmd.run_stdout', 'Runs a command and returns its standard output.', {}, (result) => result.stdout),
  runner('cmd.run_stderr', 'Runs a command and returns its standard error.', {}, (result) => result.stderr),
  runner('cmd.run_all', 'Runs a command and returns its pid, retcode, stdout and stderr.', {}, resultToDict),
  runner(
    'cmd.retcode',
    'Runs a command and returns its exit status.',
    { redirect_stderr: true },
    (result) => result.retcode,
  ),
  runner('cmd.run_bg', 'Starts a command in the background and returns its pid.', { bg: true }, ({ pid }) =>
    dict({ pid }),
  ),
  scriptRunner(
    'cmd.script',
    'Fetches a script, runs it, and returns what cmd.run_all does.',
    undefined,
    (result) => result,
  ),
  scriptRunner(
    'cmd.script_retcode',
    'Fetches a script, renders and runs it, and returns its exit status.',
    'jinja',
    (_, retcode) => retcode,
  ),
  codeRunner(
    'cmd.exec_code',
    'Runs code with an interpreter and returns its standard output.',
    (result) => result.stdout,
  ),
  codeRunner('cmd.exec_code_all', 'Runs code with an interpreter and returns what cmd.run_all does.', resultToDict),
  defineFunction({
    name: 'cmd.run_chroot',
    doc: 'Runs a command inside another root, with /dev, /proc and /sys mounted.',
    example: "cmd.run_chroot /var/lib/machines/build 'make install'",
    params: { root: p.text, cmd: command, ...runOptions, binds: p.textList.default([]) },
    async run(context, args) {
      checkPermitted(context, 'cmd.run_chroot', args.cmd);
      return resultToDict(reportStatus(context, await runInChroot(context, args, args.cmd, args), args));
    },
  }),
  defineFunction({
    name: 'cmd.which',
    doc: 'The path of a program, or None.',
    example: 'cmd.which git',
    readOnly: true,
    params: { cmd: p.text },
    run: (context, { cmd }) => which(cmd, context.environment.PATH) ?? null,
  }),
  defineFunction({
    name: 'cmd.which_bin',
    doc: 'The path of the first of these programs that exists, or None.',
    example: "cmd.which_bin '[dnf, yum]'",
    readOnly: true,
    params: { cmds: p.textList },
    run: (context, { cmds }) => cmds.map((name) => which(name, context.environment.PATH)).find(Boolean) ?? null,
  }),
  defineFunction({
    name: 'cmd.has_exec',
    doc: 'Whether a program exists.',
    example: 'cmd.has_exec git',
    readOnly: true,
    params: { cmd: p.text },
    run: (context, { cmd }) => which(cmd, context.environment.PATH) !== undefined,
  }),
  defineFunction({
    name: 'cmd.shells',
    doc: 'The shells in /etc/shells.',
    example: 'cmd.shells',
    readOnly: true,
    params: {},
    run: () => wordsByLine(readSystemFile('/etc/shells')?.replace(/#.*/g, '')).flat(),
  }),
  defineFunction({
    name: 'cmd.tty',
    doc: 'Writes text to a terminal.',
    example: "cmd.tty pts3 'Rebooting at noon'",
    params: { device: p.text, echo: p.text.default('') },
    run(_, { device, echo }) {
      if (!/^(tty\w*|pts\d+)$/.test(device))
        throw new BrineError('argument.invalid', `'${device}' is not a terminal such as tty1 or pts3`);
      const path = `/dev/${device.replace(/^pts/, 'pts/')}`;
      writeFileSync(path, echo, { flag: 'r+' });
      return dict({ Success: `Wrote to ${path}` });
    },
  }),
];
