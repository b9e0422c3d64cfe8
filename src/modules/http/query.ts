// HTTP requests.
import { readFileSync } from 'node:fs';
import { type IncomingMessage, STATUS_CODES } from 'node:http';
import { promisify } from 'node:util';
import { unzip } from 'node:zlib';
import type { Context } from '../../contract/context.ts';
import { type Args, p } from '../../contract/params.ts';
import { decodeText } from '../../lang/encodings.ts';
import { urlEncode } from '../../lang/jinja/filters/html.ts';
import { loadJson } from '../../lang/json.ts';
import { asBytes } from '../../lang/python/arguments.ts';
import { str } from '../../lang/repr.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict, dict, isTruthy } from '../../lang/values.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError, messageOf } from '../../system/failure.ts';
import { openUrl, type Request } from '../cp/download.ts';

export const MAX_BODY_BYTES = 100 * 2 ** 20;

const [off, text] = [p.bool.default(false), p.text.optional()];
export const params = {
  url: p.text,
  method: p.text.default('GET'),
  params: p.value.default(null),
  data: p.value.default(null),
  data_file: text,
  header_dict: p.dict.optional(),
  header_list: p.textList.optional(),
  username: text,
  password: text,
  decode: off,
  decode_type: p.oneOf('auto', 'json', 'yaml', 'plain').default('auto'),
  decode_body: p.bool.default(true),
  status: off,
  headers: off,
  text: off,
  text_out: text,
  verify_ssl: p.bool.default(true),
  ca_bundle: text,
  agent: text,
  opts: p.dict.optional(),
  backend: p.notNeeded,
  hide_fields: p.notNeeded,
  raise_error: p.bool.default(true),
};

function requestOf(args: Args<typeof params>): Request {
  const headers = new Map<string, string>(args.agent ? [['user-agent', args.agent]] : []);
  const data = args.data_file
    ? readFileSync(args.data_file)
    : args.data instanceof Dict
      ? urlEncode(args.data)
      : args.data;
  if (data !== null) headers.set('content-type', 'application/x-www-form-urlencoded');
  if (args.username !== undefined)
    headers.set('authorization', `Basic ${asBytes(`${args.username}:${args.password ?? ''}`).toString('base64')}`);
  for (const [name, value] of args.header_dict ?? []) headers.set(str(name).toLowerCase(), str(value));
  for (const [name = '', ...value] of args.header_list?.map((line) => line.split(':')) ?? [])
    headers.set(name.trim().toLowerCase(), value.join(':').trim());
  const body = data === null ? undefined : asBytes(data instanceof Uint8Array ? data : str(data));
  return { method: args.method.toUpperCase(), verifyTls: args.verify_ssl, headers: Object.fromEntries(headers), body };
}

async function readBody(response: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_BODY_BYTES)
      throw new BrineError('limit.exceeded', `the response is larger than ${MAX_BODY_BYTES} bytes`);
    chunks.push(chunk);
  }
  const isCompressed = size > 0 && /^(gzip|deflate)$/.test(response.headers['content-encoding'] ?? '');
  return isCompressed
    ? promisify(unzip)(Buffer.concat(chunks), { maxOutputLength: MAX_BODY_BYTES })
    : Buffer.concat(chunks);
}

async function exchange({ opts }: Context, args: Args<typeof params>): Promise<[IncomingMessage, Buffer]> {
  const url = new URL(args.url);
  if (isTruthy(args.params)) url.search += (url.search ? '&' : '') + urlEncode(args.params);
  const response = await openUrl(
    new Dict([...opts, ...(args.opts ?? []), ...dict({ ca_bundle: args.ca_bundle })]),
    url.href,
    requestOf(args),
  );
  return [response, await readBody(response)];
}

function headersOf({ headers }: IncomingMessage): Dict {
  return new Dict(
    Object.entries(headers).map(([name, value = '']) => [
      name.replace(/(?<=^|-)./g, (first) => first.toUpperCase()),
      String(value),
    ]),
  );
}

/** As in Salt, a request that fails is a result with `error`, so that a template can go on without the answer. */
export async function query(context: Context, args: Args<typeof params>): Promise<Dict> {
  if (!/^https?:\/\//i.test(args.url) || !URL.canParse(args.url))
    throw new BrineError('argument.invalid', "http.query: 'url' must be an http or https URL");
  let [response, bytes]: [IncomingMessage?, Buffer?] = [];
  try {
    [response, bytes] = await exchange(context, args);
  } catch (error) {
    return dict({ status: args.status ? 0 : undefined, error: messageOf(error) });
  }
  const status = response.statusCode ?? 0;
  if (status >= 300 && args.raise_error)
    return dict({ status, error: `HTTP ${status}: ${STATUS_CODES[status] ?? 'Unknown'}` });
  const contentType = response.headers['content-type'] ?? 'application/json';
  const content = decodeText(bytes, /^text\/.*charset="?([\w-]+)/i.exec(contentType)?.[1]);
  const body = args.decode_body ? content : bytes;
  const format = !args.decode
    ? undefined
    : args.decode_type === 'auto'
      ? (/json|yaml|xml/.exec(contentType)?.[0] ?? 'plain')
      : args.decode_type;
  if (format === 'xml') throw new BrineError('unsupported', 'http.query: decoding XML is not supported');
  if (args.text_out) writeAtomically(args.text_out, bytes);
  const load = format === 'json' ? loadJson : format === 'yaml' ? loadYaml : undefined;
  return dict({
    body,
    status: args.status ? status : undefined,
    headers: args.headers ? headersOf(response) : undefined,
    dict: load?.(plainSource(content, 'the response')),
    text: args.text || format === 'plain' ? body : undefined,
  });
}
