// Pillar from what a command prints.
import { setting } from '../../config/settings.ts';
import { p } from '../../contract/params.ts';
import { loadJson } from '../../lang/json.ts';
import { plainSource, type SourceText } from '../../lang/source.ts';
import { Dict, isTruthy, type Value } from '../../lang/values.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { BrineError } from '../../system/failure.ts';
import { MAX_OUTPUT_BYTES, runProgram } from '../../system/programs.ts';
import { defineSource, harmlessId } from './source.ts';

function commandSource(name: string, read: (output: SourceText) => Value) {
  return defineSource({
    name,
    params: { command: p.text },
    async load(context, args) {
      const command = args.command.replaceAll('%s', () => harmlessId(context));
      const seconds = setting(context.opts, 'pillar_timeout');
      const options = { env: context.environment, timeoutMs: seconds > 0 ? seconds * 1000 : undefined };
      const { status, stdout, stderr, timedOut } = await runProgram(['/bin/sh', '-c', command], options);
      if (timedOut) throw new BrineError('cmd.timeout', `'${command}' did not end within ${seconds} s`);
      if (status !== 0)
        throw new BrineError(
          'cmd.exit_status',
          `'${command}' ended with status ${status}: ${stderr.toString().trim().slice(-1000)}`,
        );
      if (stdout.length > MAX_OUTPUT_BYTES)
        throw new BrineError('limit.exceeded', `'${command}' printed more than ${MAX_OUTPUT_BYTES} bytes`);
      const data = read(plainSource(stdout.toString(), '<output>'));
      if (data instanceof Dict) return data;
      if (isTruthy(data)) throw new BrineError('pillar.failed', `'${command}' did not print a mapping`);
      return new Dict();
    },
  });
}

export const cmdJson = commandSource('cmd_json', loadJson);
export const cmdYaml = commandSource('cmd_yaml', loadYaml);
