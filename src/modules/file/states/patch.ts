// `file.patch`, through the `patch` program.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Context } from '../../../contract/context.ts';
import { defineState, failed, succeeded } from '../../../contract/declare.ts';
import { p, Param } from '../../../contract/params.ts';
import { str } from '../../../lang/repr.ts';
import { splitWords } from '../../../lang/shlex.ts';
import { withScratchFolder } from '../../../system/scratch.ts';
import { type CommandResult, resultToDict, runCommand } from '../../cmd/run.ts';
import { isDirectory, pathParam, requireAbsolute, requireStat } from '../paths.ts';
import { bytesFrom, chooseSource, renderIfTemplate, sourceParams, templateParams } from './source-content.ts';

export const patchOptionsParam = new Param('options for patch', (value) =>
  Array.isArray(value) ? value.map(str) : splitWords(str(value ?? '')),
).default([]);

/** A patch that is already applied is refused, not reversed. A directory is patched with `-p0` unless told otherwise. */
export function runPatch(
  context: Context,
  target: string,
  patchFile: string,
  options: readonly string[],
): Promise<CommandResult> {
  const has = (pattern: RegExp) => options.some((option) => pattern.test(option));
  const place = isDirectory(target) ? ['-d', target, ...(has(/^(-p|--strip)/) ? [] : ['-p0'])] : [target];
  const argv = [
    'patch',
    ...options,
    '--forward',
    ...(has(/^(-r|--reject-file)/) ? [] : ['--reject-file=-']),
    '-i',
    patchFile,
    ...place,
  ];
  return runCommand(context, argv, { ignore_retcode: true });
}

export const patch = defineState({
  name: 'file.patch',
  doc: 'Applies a patch to a file or a directory, if it applies cleanly and is not applied yet.',
  example: '/opt/app:\n  file.patch:\n    - source: salt://app/fix.patch\n    - strip: 1',
  params: {
    name: pathParam,
    ...sourceParams,
    ...templateParams,
    options: patchOptionsParam,
    reject_file: pathParam.optional(),
    strip: p.int.optional(),
    saltenv: p.text.optional(),
  },
  async plan(given, args) {
    const { name, reject_file: rejectFile } = args;
    const context = { ...given, saltenv: args.saltenv ?? given.saltenv };
    const isTree = requireStat(requireAbsolute(name)).isDirectory();
    if (rejectFile !== undefined) requireStat(dirname(requireAbsolute(rejectFile)));
    const reserved = args.options.find((option) => /^(-[Nro]|--forward|--reject-file|--output)/.test(option));
    if (reserved) return failed('argument.invalid', `The option ${reserved} cannot be given to file.patch`);
    const options = [...(isTree && args.strip !== undefined ? [`-p${args.strip}`] : []), ...args.options];
    const chosen = await chooseSource(context, args, name);
    const content = await bytesFrom(await renderIfTemplate(context, args, chosen.source, await chosen.fetch()));
    chosen.release();
    const attempt = (...more: string[]) =>
      withScratchFolder((folder) => {
        writeFileSync(join(folder, 'patch'), content);
        return runPatch(context, name, join(folder, 'patch'), [...options, ...more]);
      });
    const trial = await attempt('--dry-run');
    if (trial.retcode !== 0) {
      if ((await attempt('--dry-run', '--reverse', '--force')).retcode === 0)
        return succeeded('The patch is already applied');
      if (rejectFile !== undefined && !context.state.isTest) await attempt('-o', '/dev/null', '-r', rejectFile);
      return failed(
        'file.conflict',
        `The patch would not apply cleanly, so nothing was changed\n${trial.stdout}\n${trial.stderr}`.trim(),
      );
    }
    return {
      comment: 'The patch would be applied',
      changes: resultToDict(trial),
      async apply() {
        const result = await attempt();
        return result.retcode === 0
          ? succeeded('Applied the patch', resultToDict(result))
          : failed('cmd.exit_status', 'The patch failed', resultToDict(result));
      },
    };
  },
});
