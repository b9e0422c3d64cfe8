// Data to JSON or YAML text, and back.
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { dumpJson, loadJson } from '../../lang/json.ts';
import { plainSource } from '../../lang/source.ts';
import { isTruthy } from '../../lang/values.ts';
import { dumpYaml } from '../../lang/yaml/dump.ts';
import { loadYaml } from '../../lang/yaml/load.ts';

const serializer = p.oneOf('json', 'yaml');

export const serializing: FunctionDeclaration[] = [
  defineFunction({
    name: 'slsutil.serialize',
    doc: 'Data as JSON or YAML text.',
    example: `slsutil.serialize yaml '{"a": [1]}' default_flow_style=False`,
    readOnly: true,
    params: {
      serializer,
      obj: p.value,
      indent: p.int.optional().keywordOnly(),
      sort_keys: p.bool.optional().keywordOnly(),
      separators: p.textList.optional().keywordOnly(),
      ensure_ascii: p.bool.default(false).keywordOnly(),
      default_flow_style: p.value.default(null).keywordOnly(),
      default_style: p.oneOf('', '"', "'", '|', '>').optional().keywordOnly(),
      width: p.int.optional().keywordOnly(),
      allow_unicode: p.bool.default(false).keywordOnly(),
      explicit_start: p.bool.default(false).keywordOnly(),
      explicit_end: p.bool.default(false).keywordOnly(),
    },
    run(_context, args) {
      const { obj, indent, sort_keys: sortKeys, separators, default_flow_style: flowStyle } = args;
      if (args.serializer === 'json') {
        return dumpJson(obj, {
          indent,
          sortKeys,
          ensureAscii: args.ensure_ascii,
          separators: separators && [separators[0] ?? ', ', separators[1] ?? ': '],
        });
      }
      const text = dumpYaml(obj, {
        indent,
        sortKeys,
        width: args.width,
        flowStyle: flowStyle === null ? null : isTruthy(flowStyle),
        scalarStyle: args.default_style,
        allowUnicode: args.allow_unicode,
        explicitStart: args.explicit_start,
        explicitEnd: args.explicit_end,
      });
      return text.replace(/(\n\.\.\.)?\n$/, '');
    },
  }),
  defineFunction({
    name: 'slsutil.deserialize',
    doc: 'JSON or YAML text as data.',
    example: `slsutil.deserialize json '"[1, 2]"'`,
    readOnly: true,
    params: { serializer, stream_or_string: p.text },
    run: (_context, args) =>
      (args.serializer === 'json' ? loadJson : loadYaml)(plainSource(args.stream_or_string, `<${args.serializer}>`)),
  }),
];
