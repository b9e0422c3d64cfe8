// A Puppet node classifier, such as Foreman's: the source of the `puppet` pillar and of `master_tops: ext_nodes`.
import { setting } from '../../config/settings.ts';
import { p } from '../../contract/params.ts';
import { splitWords } from '../../lang/shlex.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict } from '../../lang/values.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { BrineError } from '../../system/failure.ts';
import { MAX_OUTPUT_BYTES, runProgram } from '../../system/programs.ts';
import { defineSource } from './source.ts';

/** No shell is involved, and an id cannot start with a dash, so the id stays one plain argument. */
export async function classify(opts: Dict, command: string, id: string): Promise<Dict> {
  const seconds = setting(opts, 'pillar_timeout');
  const options = { timeoutMs: seconds > 0 ? seconds * 1000 : undefined };
  const { status, stdout, stderr, timedOut } = await runProgram([...splitWords(command), id], options);
  const said = (stderr.toString().trim() || stdout.toString().trim()).slice(-1000);
  if (timedOut) throw new BrineError('cmd.timeout', `'${command}' did not end within ${seconds} s`);
  if (status !== 0) throw new BrineError('cmd.exit_status', `'${command}' ended with status ${status}: ${said}`);
  if (stdout.length > MAX_OUTPUT_BYTES)
    throw new BrineError('limit.exceeded', `'${command}' printed more than ${MAX_OUTPUT_BYTES} bytes`);
  const node = loadYaml(plainSource(stdout.toString(), '<output>')) ?? new Dict();
  if (node instanceof Dict) return node;
  throw new BrineError('pillar.failed', `'${command}' did not print a mapping`);
}

export const puppet = defineSource({
  name: 'puppet',
  params: { command: p.text },
  async load({ opts, id }, { command }) {
    const parameters = (await classify(opts, command, id)).get('parameters') ?? new Dict();
    if (parameters instanceof Dict) return parameters;
    throw new BrineError('pillar.failed', `the 'parameters' that '${command}' printed are not a mapping`);
  },
});
