// Salt's filters that write and read JSON, YAML and XML.
import { dumpJson, loadJson } from '../../json.ts';
import { asBytes, asDict, asInt, asText, expected, method, table, takes, valueError } from '../../python/arguments.ts';
import { prettyFormat } from '../../python/pretty.ts';
import { toList } from '../../python/sequences.ts';
import { strip } from '../../python/text.ts';
import { str } from '../../repr.ts';
import type { SourceText } from '../../source.ts';
import { Dict, isTruthy, PyObject, type Value } from '../../values.ts';
import { dumpYaml } from '../../yaml/dump.ts';
import { loadYaml } from '../../yaml/load.ts';
import { Markup, TemplateModule } from '../objects.ts';
import type { Scope } from '../scope.ts';

/** An imported file or a block keeps its own lines in errors. Other text is blamed on the place of the filter. */
function sourceOf({ run }: Scope, value: Value): SourceText {
  if (value instanceof TemplateModule) return value.output;
  const text = value instanceof Uint8Array ? asBytes(value).toString() : asText(value);
  const { file, line } = run.at;
  return run.lastCapture?.text === text ? run.lastCapture : { text, origin: () => ({ file, line }) };
}

/** Salt copies what it loads, so the aliases of one anchor are separate values. */
function unshared(value: Value): Value {
  if (Array.isArray(value)) return value.map(unshared);
  return value instanceof Dict ? new Dict(Array.from(value, ([key, item]) => [key, unshared(item)])) : value;
}

function toYaml(value: Value, flowStyle: Value): string {
  return strip(
    dumpYaml(value, { keepsOrdered: true, flowStyle: flowStyle === null ? null : isTruthy(flowStyle) }),
  ).replace(/\n\.\.\.$/, '');
}

function indentOf(value: Value): string | number | undefined {
  return value === null ? undefined : typeof value === 'string' ? value : asInt(value);
}

function htmlSafeJson(
  value: Value,
  indent: Value = null,
  sortKeys: Value = false,
  ensureAscii: Value = true,
  separators: Value = null,
): string {
  const [item = '', key = ''] = toList(separators ?? []).map(asText);
  const options = { indent: indentOf(indent), sortKeys: isTruthy(sortKeys), ensureAscii: isTruthy(ensureAscii) };
  const json = dumpJson(value, { ...options, separators: separators === null ? undefined : [item, key] });
  return json.replace(/[<>&']/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`);
}

function doubleQuoted(value: Value): string {
  return dumpYaml(str(value), { scalarStyle: '"', width: -1, allowUnicode: false }).replace(/\n(\.\.\.\n)?$/, '');
}

/** A line break inside single quotes is written twice, since one alone would be read as a space. */
function singleQuoted(value: Value): string {
  return `'${str(value).replaceAll("'", "''").replace(/\n+/g, '\n$&')}'`;
}

function yamlScalar(given: Value): string {
  const value = given instanceof PyObject ? given.toData() : given;
  if (Array.isArray(value) || value instanceof Dict) return expected('a scalar', value);
  if (value instanceof Uint8Array) return `${asBytes(value).toString('base64')}\n`;
  return typeof value === 'string' ? doubleQuoted(value) : toYaml(value, true);
}

function escapeXml(value: Value): string {
  return str(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;').replaceAll('>', '&gt;');
}

function xmlName(name: Value): string {
  if (!/^[\p{L}_][\p{L}\p{N}_.:-]*$/u.test(str(name))) throw valueError('a key is not a valid name in XML');
  return str(name);
}

/** A list repeats its element. In a dict, scalars become attributes and the rest children. */
function xmlElement(key: Value, content: Value, margin: string): string {
  if (Array.isArray(content)) return content.map((item) => xmlElement(key, item, margin)).join('');
  const name = xmlName(key);
  if (!(content instanceof Dict))
    return content === '' ? `${margin}<${name}/>\n` : `${margin}<${name}>${escapeXml(content)}</${name}>\n`;
  let [attributes, children] = ['', ''];
  for (const [field, value] of content) {
    if (Array.isArray(value) || value instanceof Dict) children += xmlElement(field, value, `${margin} `);
    else attributes += ` ${xmlName(field)}="${escapeXml(value)}"`;
  }
  return children
    ? `${margin}<${name}${attributes}>\n${children}${margin}</${name}>\n`
    : `${margin}<${name}${attributes}/>\n`;
}

function toXml(value: Value): string {
  const [root, ...others] = asDict(value);
  if (!root || others.length > 0 || Array.isArray(root[1]))
    throw valueError('XML needs a dict with one key, for its one root element');
  return `<?xml version="1.0" ?>\n${xmlElement(...root, '')}`;
}

/** Salt always marks these as HTML, which makes `'"' + x | json` escape the quote. Here only `autoescape` does. */
const ready = ({ autoescape }: Scope, text: string) => (autoescape ? new Markup(text) : text);

export const FORMAT_FILTERS = table<Scope>({
  dict_to_sls_yaml_params: method('value flow_style?', (scope, value, flowStyle = false) =>
    ready(
      scope,
      toYaml(
        Array.from(asDict(value), (entry) => new Dict([entry])),
        flowStyle,
      ),
    ),
  ),
  json: method('value sort_keys? indent?', (scope, value, sortKeys = true, indent = null) =>
    ready(scope, dumpJson(value, { sortKeys: isTruthy(sortKeys), indent: indentOf(indent), ensureAscii: false })),
  ),
  load_json: method('value', (scope, value) => loadJson(sourceOf(scope, value))),
  load_text: takes('value', (value) => (value instanceof TemplateModule ? value.str() : value)),
  load_yaml: method('value', (scope, value) => unshared(loadYaml(sourceOf(scope, value)))),
  python: method('value', (scope, value) => ready(scope, prettyFormat(value))),
  tojson: takes('val indent? sort_keys? ensure_ascii? separators?', htmlSafeJson),
  xml: method('value', (scope, value) => ready(scope, toXml(value))),
  yaml: method('value flow_style?', (scope, value, flowStyle = true) => ready(scope, toYaml(value, flowStyle))),
  yaml_dquote: takes('text', doubleQuoted),
  yaml_encode: takes('data', yamlScalar),
  yaml_squote: takes('text', singleQuoted),
});
