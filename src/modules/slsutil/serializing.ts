// Data to text and back. JSON and YAML are written here; the other formats are those of `file.serialize`.
import { bindArguments } from '../../contract/bind.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { dumpJson } from '../../lang/json.ts';
import { plainSource } from '../../lang/source.ts';
import { type Dict, isTruthy, type Value } from '../../lang/values.ts';
import { dumpYaml } from '../../lang/yaml/dump.ts';
import { formatNamed } from '../file/formats.ts';

const JSON_OPTIONS = {
  name: 'the json serializer',
  params: {
    indent: p.int.optional(),
    sort_keys: p.bool.default(false),
    separators: p.textList.optional(),
    ensure_ascii: p.bool.default(false),
  },
};

const YAML_OPTIONS = {
  name: 'the yaml serializer',
  params: {
    indent: p.int.optional(),
    width: p.int.optional(),
    sort_keys: p.bool.default(true),
    default_flow_style: p.value.default(null),
    default_style: p.oneOf('', '"', "'", '|', '>').optional(),
    allow_unicode: p.bool.default(false),
    explicit_start: p.bool.default(false),
    explicit_end: p.bool.default(false),
  },
};

function toJson(data: Value, given: Dict): string {
  const { indent, sort_keys: sortKeys, separators, ensure_ascii: ensureAscii } = bindArguments(JSON_OPTIONS, [], given);
  return dumpJson(data, {
    indent,
    sortKeys,
    ensureAscii,
    separators: separators && [separators[0] ?? ', ', separators[1] ?? ': '],
  });
}

function toYaml(data: Value, given: Dict): string {
  const options = bindArguments(YAML_OPTIONS, [], given);
  const text = dumpYaml(data, {
    indent: options.indent,
    width: options.width,
    sortKeys: options.sort_keys,
    flowStyle: options.default_flow_style === null ? null : isTruthy(options.default_flow_style),
    scalarStyle: options.default_style,
    allowUnicode: options.allow_unicode,
    explicitStart: options.explicit_start,
    explicitEnd: options.explicit_end,
  });
  return text.replace(/(\n\.\.\.)?\n$/, '');
}

export const serializing: FunctionDeclaration[] = [
  defineFunction({
    name: 'slsutil.serialize',
    doc: 'Data as json, yaml, configparser or keyvalue text. Other named arguments go to the serializer.',
    example: `slsutil.serialize yaml '{"a": [1]}' default_flow_style=False`,
    readOnly: true,
    params: { serializer: p.text, obj: p.value, options: p.keywords },
    run(context, { serializer, obj, options }) {
      if (serializer === 'json') return toJson(obj, options);
      return serializer === 'yaml' ? toYaml(obj, options) : formatNamed(serializer).write(context, obj, options, false);
    },
  }),
  defineFunction({
    name: 'slsutil.deserialize',
    doc: 'json, yaml, configparser or keyvalue text as data.',
    example: `slsutil.deserialize json '"[1, 2]"'`,
    readOnly: true,
    params: { serializer: p.text, stream_or_string: p.text, options: p.keywords },
    run: (_context, { serializer, stream_or_string: text, options }) =>
      formatNamed(serializer).read(plainSource(text, `<${serializer}>`), options),
  }),
];
