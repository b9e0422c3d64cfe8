// `syslog`, through the program logger, since Node cannot write to a datagram socket in the file system.
import { p } from '../contract/params.ts';
import { dumpJson } from '../lang/json.ts';
import { runProgram } from '../system/programs.ts';
import { recordOf, type Returner, SINK_PATIENCE_MS } from './returner.ts';

const MAX_BYTES = 64_000;

const word = (name: string) => name.toLowerCase().replace(/^log_/, '');

export const send: Returner['send'] = async (item, options) => {
  const priority = `${word(options.get('facility', p.text.default('LOG_USER')))}.${word(options.get('level', p.text.default('LOG_INFO')))}`;
  const common = ['logger', '-p', priority, '-t', options.get('tag', p.text.default('brine'))];
  const socket = options.get('socket', p.text.default('/dev/log'));
  const given = { input: dumpJson(recordOf(item)).slice(0, MAX_BYTES), timeoutMs: SINK_PATIENCE_MS, mergeStderr: true };
  let result = await runProgram([...common, '--size', String(MAX_BYTES), '--socket-errors=on', '-u', socket], given);
  // BusyBox has none of the further options.
  if (result.status !== 0 && result.stdout.includes('BusyBox')) result = await runProgram(common, given);
  if (result.status !== 0) throw new Error(result.stdout.toString().trim() || 'logger did not finish');
};
