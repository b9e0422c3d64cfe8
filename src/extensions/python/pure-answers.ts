// What Python asks that needs no job, so that an operator's script can ask it too.
import { readSwitch } from '../../contract/lenient.ts';
import { str } from '../../lang/repr.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict, isTruthy, type Value } from '../../lang/values.ts';
import { dumpYaml } from '../../lang/yaml/dump.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { BrineError } from '../../system/failure.ts';

const DUMP_OPTIONS = 'default_flow_style indent width sort_keys allow_unicode explicit_start explicit_end'.split(' ');

export function answerPure(what: string, [subject = null, options]: Value[]): Value {
  if (what === 'is-true') return readSwitch(subject);
  if (what === 'load-yaml') return loadYaml(plainSource(str(subject), '<text>')) ?? null;
  if (what === 'dump-yaml' && options instanceof Dict) return dump(subject, options);
  throw new BrineError('unsupported', 'this works only in a module or an SLS that Brine has loaded');
}

function dump(data: Value, options: Dict): string {
  const unknown = [...options.keys()].map(str).find((name) => !DUMP_OPTIONS.includes(name));
  if (unknown) throw new BrineError('unsupported', `the YAML option '${unknown}' is not supported`);
  const flag = (name: string) => ((options.get(name) ?? null) === null ? undefined : isTruthy(options.get(name)));
  const number = (name: string) => Number(str(options.get(name) ?? 0)) || undefined;
  return dumpYaml(data, {
    flowStyle: flag('default_flow_style'),
    indent: number('indent'),
    width: number('width'),
    sortKeys: flag('sort_keys'),
    allowUnicode: flag('allow_unicode'),
    explicitStart: flag('explicit_start'),
    explicitEnd: flag('explicit_end'),
    keepsOrdered: true,
  });
}
