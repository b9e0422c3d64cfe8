// The formats of `file.serialize`, each laid out as Salt lays it out, so that moving to Brine rewrites no file.
import { bindArguments } from '../../contract/bind.ts';
import type { Context } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { loadJson } from '../../lang/json.ts';
import { prettyFormat } from '../../lang/python/pretty.ts';
import { str } from '../../lang/repr.ts';
import { formatLocation, type SourceText } from '../../lang/source.ts';
import { asList, Dict, dict, type MaybePromise, type Value } from '../../lang/values.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { BrineError } from '../../system/failure.ts';
import { shellQuote } from '../../system/programs.ts';
import { dumpToml } from './toml.ts';

export interface Format {
  /** Without the newline that ends the file. */
  write(context: Context, data: Value, options: Dict, hasEncoding: boolean): MaybePromise<string>;
  read(source: SourceText, options: Dict): Value;
}

function refuseOptions(name: string, options: Dict): void {
  bindArguments({ name, params: {} }, [], options);
}

function builtIn(name: string, load: (source: SourceText) => Value, defaults: (hasEncoding: boolean) => Dict): Format {
  return {
    write: async (context, data, options, hasEncoding) =>
      str(
        await callFunction(
          context,
          'slsutil.serialize',
          [name, data],
          new Dict([...defaults(hasEncoding), ...options]),
        ),
      ),
    read(source, options) {
      refuseOptions('deserializer_opts', options);
      return load(source);
    },
  };
}

function requireDict(value: Value, what: string): Dict {
  if (!(value instanceof Dict)) throw new BrineError('argument.invalid', `${what} must be a dict`);
  return value;
}

function unreadable(source: SourceText, index: number): BrineError {
  return new BrineError('file.conflict', `${formatLocation(source.origin(index + 1))}: expected a key and a value`);
}

const ini: Format = {
  write(_, data, options) {
    refuseOptions('serializer_opts', options);
    const sections = [...requireDict(data, 'the dataset of an INI file')].sort(
      ([a], [b]) => Number(b === 'DEFAULT') - Number(a === 'DEFAULT'),
    );
    const line = ([key, value]: [Value, Value]) =>
      `${str(key).toLowerCase()} = ${str(value).replaceAll('\n', '\n\t')}\n`;
    return sections
      .map(
        ([name, pairs]) =>
          `[${str(name)}]\n${Array.from(requireDict(pairs, `the section ${str(name)}`), line).join('')}\n`,
      )
      .join('');
  },
  read(source, options) {
    refuseOptions('deserializer_opts', options);
    const sections = new Dict();
    let [section, key]: [Dict?, string?] = [];
    source.text.split(/\r?\n/).forEach((line, index) => {
      const [header, pair] = [/^\s*\[(.+)\]/.exec(line), /^(.*?)\s*[=:]\s*(.*)$/.exec(line.trim())];
      if (/^\s*([#;]|$)/.test(line)) return;
      if (section && key !== undefined && /^\s/.test(line))
        section.set(key, `${str(section.get(key)!)}\n${line.trim()}`);
      else if (header) sections.set(header[1]!, ([section, key] = [new Dict(), undefined])[0]);
      else if (section && pair) section.set((key = pair[1]!.toLowerCase()), pair[2]!);
      else throw unreadable(source, index);
    });
    return sections;
  },
};

const pairOptions = {
  separator: p.text.default('='),
  line_ending: p.text.default('\n'),
  quoting: p.value.default(null),
};

const keyvalue: Format = {
  write(_, data, given) {
    const {
      separator,
      line_ending: ending,
      quoting,
    } = bindArguments({ name: 'serializer_opts', params: pairOptions }, [], given);
    const pairs = data instanceof Dict ? [...data] : asList(data).map(asList);
    if (pairs.some((pair) => pair.length !== 2))
      throw new BrineError('argument.invalid', 'the dataset must be a dict or a list of pairs');
    return pairs
      .map(([key, value]) => str(key!) + separator + (quoting ? shellQuote(str(value!)) : str(value!)))
      .join(ending);
  },
  read(source, given) {
    const { separator, quoting } = bindArguments({ name: 'deserializer_opts', params: pairOptions }, [], given);
    const pairs = source.text
      .trimEnd()
      .split(/\r?\n/)
      .map((line, index): [string, string] => {
        const at = line.indexOf(separator);
        if (at < 0) throw unreadable(source, index);
        const value = line.slice(at + separator.length);
        return [line.slice(0, at), quoting === false ? value.replace(/^(["'])(.*)\1$/, '$2') : value];
      });
    return new Dict(pairs);
  },
};

function writeOnly(name: string, dump: (data: Value) => string): Format {
  return {
    write(_, data, options) {
      refuseOptions('serializer_opts', options);
      return dump(data);
    },
    read() {
      throw new BrineError('unsupported', `the serializer '${name}' can write, and cannot read`);
    },
  };
}

const FORMATS = new Map([
  ['yaml', builtIn('yaml', loadYaml, (hasEncoding) => dict({ default_flow_style: false, allow_unicode: hasEncoding }))],
  ['json', builtIn('json', loadJson, () => dict({ indent: 2, sort_keys: true }))],
  ['configparser', ini],
  ['keyvalue', keyvalue],
  ['python', writeOnly('python', prettyFormat)],
  ['toml', writeOnly('toml', (data) => dumpToml(requireDict(data, 'the dataset of a TOML file')))],
]);

export function formatNamed(name: string): Format {
  const format = FORMATS.get(name.toLowerCase());
  if (!format)
    throw new BrineError(
      'unsupported',
      `the serializer '${name}' is not supported; these are: ${[...FORMATS.keys()].join(', ')}`,
    );
  return format;
}
