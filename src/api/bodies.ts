// Reads requests and writes replies in JSON, YAML and as forms, without losing what Python's values tell apart.
import { isUtf8 } from 'node:buffer';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { InvalidField } from '../client/job-request.ts';
import { dumpJson, loadJson, MAX_JSON_DEPTH } from '../lang/json.ts';
import { plainSource } from '../lang/source.ts';
import { Dict, type Value, WholeFloat } from '../lang/values.ts';
import { dumpYaml } from '../lang/yaml/dump.ts';
import { loadYaml } from '../lang/yaml/load.ts';
import { messageOf } from '../system/failure.ts';
import { HttpProblem } from './problems.ts';

const YAML = /^(application\/(x-)?yaml|text\/(x-)?yaml)$/;
/** YAML is several times slower to read than JSON, and aliases make a short text into a large value. */
const STRANGERS_YAML_BYTES = 64 << 10;

export const bytesOf = ({ body }: FastifyRequest) => (Buffer.isBuffer(body) ? body : Buffer.alloc(0));
const mediaType = (text = '') => text.split(';', 1)[0]!.trim().toLowerCase();

/** A login fits in these, and reading them costs about what a TLS handshake does. YAML's anchors multiply the work. */
export function hasSlightBody(request: FastifyRequest): boolean {
  const bytes = bytesOf(request);
  return YAML.test(mediaType(request.headers['content-type']))
    ? bytes.length <= 1024 && !bytes.includes('&')
    : bytes.length <= 4096;
}

/** A name that is repeated has a list. */
function readForm(text: string): Dict {
  const fields = new Dict();
  for (const [name, value] of new URLSearchParams(text)) {
    const earlier = fields.get(name);
    if (Array.isArray(earlier)) earlier.push(value);
    else fields.set(name, earlier === undefined ? value : [earlier, value]);
  }
  return fields;
}

/** None for an empty body. With `takesText`, a body of another type is its text. */
export function readBody(request: FastifyRequest, isStrangers: boolean, takesText = false): Value {
  const [bytes, type] = [bytesOf(request), mediaType(request.headers['content-type'])];
  if (bytes.length === 0) return null;
  if (isStrangers && YAML.test(type) && bytes.length > STRANGERS_YAML_BYTES)
    throw new HttpProblem(
      413,
      'without a valid token in a header, a YAML body may have 64 KiB; send one, or JSON',
      'limit.exceeded',
    );
  if (!isUtf8(bytes)) throw new InvalidField('body', 'it is not UTF-8');
  const [text, isJson] = [bytes.toString(), /^application\/(.*\+)?json$/.test(type)];
  if (type === 'application/x-www-form-urlencoded') return readForm(text);
  if (!isJson && !YAML.test(type) && type !== 'text/plain' && type !== '') {
    if (takesText) return text;
    throw new HttpProblem(415, "'Content-Type' must be application/json, application/x-yaml or a form");
  }
  try {
    const source = plainSource(text, 'body');
    return YAML.test(type) ? loadYaml(source, isStrangers ? STRANGERS_YAML_BYTES : undefined) : loadJson(source);
  } catch (error) {
    if (takesText && !isJson && !YAML.test(type)) return text;
    throw new InvalidField('body', messageOf(error));
  }
}

/** For a schema to check. What is nested stays as it is, since it may be a user's argument. */
export function fieldsOf(body: Value): Record<string, unknown> {
  if (body !== null && !(body instanceof Dict)) throw new InvalidField('body', 'expected an object');
  const given = [...(body ?? [])].filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([name, value]) => [name, value instanceof WholeFloat ? value.value : value]));
}

export function wantedFormat({ headers }: FastifyRequest): 'json' | 'yaml' {
  const weight = (choice: string) => Number(/;\s*q=([\d.]+)/.exec(choice)?.[1] ?? 1);
  const choices = (headers.accept || '*/*').split(',').filter((choice) => weight(choice) > 0);
  for (const type of choices.sort((a, b) => weight(b) - weight(a)).map((choice) => mediaType(choice))) {
    if (YAML.test(type)) return 'yaml';
    if (['application/json', 'application/*', '*/*'].includes(type)) return 'json';
  }
  throw new HttpProblem(406, "'Accept' must allow application/json or application/x-yaml");
}

/**
 * Python writes NaN and Infinity, at which every other JSON reader stops. A reply holds data deeper than it came, and
 * one value that could not be written would end every list and stream that has it.
 */
function writable(value: Value, depth: number): Value {
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (!(value instanceof Dict) && !Array.isArray(value)) return value;
  if (depth >= MAX_JSON_DEPTH) return `ERROR: this is nested more than ${MAX_JSON_DEPTH} levels deep`;
  const within = (item: Value) => writable(item, depth + 1);
  return value instanceof Dict
    ? new Dict(Array.from(value, ([key, item]) => [Array.isArray(key) ? dumpJson(key) : key, within(item)]))
    : value.map(within);
}

export const toJson = (value: Value) => dumpJson(writable(value, 0));

export function sendValue(reply: FastifyReply, value: Value, format: 'json' | 'yaml' = 'json'): FastifyReply {
  // As bytes, so that the type gets no charset: Salt's clients compare it whole.
  return format === 'json'
    ? reply.type('application/json').send(Buffer.from(toJson(value)))
    : reply.type('application/x-yaml').send(Buffer.from(dumpYaml(value, { flowStyle: false })));
}
