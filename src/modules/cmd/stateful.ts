// `stateful`: a command that says itself whether it changed anything, as JSON or as `key=value` on its last line.
import { failed, type Outcome } from '../../contract/declare.ts';
import { loadJson } from '../../lang/json.ts';
import { str } from '../../lang/repr.ts';
import { splitWords } from '../../lang/shlex.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { type CommandResult, resultToDict } from './run.ts';

export function readStatefulOutput(outcome: Outcome, result: CommandResult): Outcome {
  if (!result.stdout) return { ...outcome, comment: result.stderr, changes: new Dict() };
  const lastLineAt = result.stdout.trimEnd().lastIndexOf('\n');
  const json = attempt(() => loadJson(plainSource(result.stdout, 'stdout')));
  const report = json === undefined ? attempt(() => readPairs(result.stdout.slice(lastLineAt + 1))) : json;
  if (!(report instanceof Dict)) {
    const comment = 'A stateful command must print a JSON object, or end with a line of key=value pairs';
    return failed('state.failed', comment, json === undefined ? outcome.changes : undefined);
  }
  const changed = str(report.get('changed') ?? 'no').toLowerCase();
  const comment = str(report.get('comment') ?? '');
  if (['no', 'false', '0'].includes(changed)) return { ...outcome, comment, changes: new Dict() };
  if (!['yes', 'true', '1'].includes(changed))
    return failed('state.failed', `'changed' must be yes or no, not '${changed}'`, outcome.changes);
  report.delete('comment');
  for (const [key, value] of resultToDict(result)) if (!report.has(key)) report.set(key, value);
  return {
    ...outcome,
    comment,
    changes: report.set('stdout', json === undefined ? result.stdout.slice(0, Math.max(lastLineAt, 0)) : ''),
  };
}

function readPairs(line: string): Dict | undefined {
  const pairs = splitWords(line).map((word) => word.split(/=(.*)/s, 2));
  return pairs.every((pair) => pair.length === 2) ? new Dict(pairs.map(([key, value]) => [key!, value!])) : undefined;
}

function attempt(read: () => Value | undefined): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
