// Salt's outputters, by name.
import { setting } from '../config/settings.ts';
import { dumpJson } from '../lang/json.ts';
import { repr, str } from '../lang/repr.ts';
import { Dict, type MaybePromise, type Value } from '../lang/values.ts';
import { highstateLines } from './highstate.ts';
import { keyLines } from './keys.ts';
import { nestedLines } from './nested.ts';
import { linesOf, type Paint } from './style.ts';

export interface Presentation {
  readonly opts: Dict;
  readonly paint: Paint;
  readonly isFailure: boolean;
}

/** Returns lines. The outputters that do not paint are for programs, and leave text as it is. */
type Outputter = (data: Value, presentation: Presentation) => MaybePromise<string[]>;

const nested: Outputter = (data, { paint, isFailure }) => nestedLines(data, paint, { isFailure });

function forDicts(lay: (data: Dict, presentation: Presentation) => string[]): Outputter {
  return (data, presentation) => (data instanceof Dict ? lay(data, presentation) : nested(data, presentation));
}

/** An orchestration wraps its run, and `jobs.lookup_jid` puts that under the master's id. */
function runsIn(data: Dict): Dict {
  const [wrapper] = [data, data.get('_master')].filter(
    (each) => each instanceof Dict && each.get('outputter') === 'highstate',
  );
  const runs = wrapper instanceof Dict && wrapper.get('data');
  return runs instanceof Dict ? runs : data;
}

const OUTPUTTERS = new Map<string, Outputter>(
  Object.entries({
    nested,
    no_return: (data, presentation) => nested(data, { ...presentation, isFailure: true }),
    highstate: forDicts((data, { paint, opts, isFailure }) =>
      [...runsIn(data)].flatMap(([host, run]) => highstateLines(str(host), run, paint, opts, isFailure)),
    ),
    key: forDicts((data, { paint }) => keyLines(data, paint)),
    async profile(data, presentation) {
      const { profileLines } = await import('./tables.ts');
      return data instanceof Dict ? profileLines(data, presentation.paint) : nested(data, presentation);
    },
    table: async (data, { paint }) => (await import('./tables.ts')).tableLines(data, paint),
    json(data, { opts }) {
      const given = setting(opts, 'output_indent');
      const indent = typeof given === 'number' ? given : 4;
      return [dumpJson(data, { ...(indent >= 0 && { indent }), sortKeys: given === 'pretty', ensureAscii: false })];
    },
    async yaml(data, { opts }) {
      const { dumpYaml } = await import('../lang/yaml/dump.ts');
      const indent = setting(opts, 'output_indent');
      const layout = typeof indent !== 'number' ? {} : indent < 0 ? { flowStyle: true } : { indent };
      return [dumpYaml(data, { flowStyle: false, allowUnicode: true, ...layout }).replace(/\n$/, '')];
    },
    pprint: async (data) => [(await import('../lang/python/pretty.ts')).prettyFormat(data)],
    raw: (data) => [repr(data)],
    txt(data) {
      if (!(data instanceof Dict)) return [str(data)];
      return [...data].flatMap(([key, value]) => linesOf(str(value)).map((line) => `${str(key)}: ${line}`));
    },
    newline_values_only: (data) => (data instanceof Dict ? [...data.values()] : [data]).flat().map(str),
    quiet: () => [],
  } satisfies Record<string, Outputter>),
);

export const OUTPUTTER_NAMES = [...OUTPUTTERS.keys()].sort();

const PLAIN = new Set(['json', 'yaml', 'raw', 'pprint', 'txt', 'newline_values_only', 'quiet']);

export function isForPrograms(outputter: string): boolean {
  return PLAIN.has(outputter);
}

/** A minion names the outputter for its result, so an unknown name falls back to the default. */
export async function formatOutput(outputter: string, data: Value, presentation: Presentation): Promise<string> {
  const lines = await (OUTPUTTERS.get(outputter) ?? nested)(data, presentation);
  return lines.length ? `${lines.join('\n')}\n` : '';
}
