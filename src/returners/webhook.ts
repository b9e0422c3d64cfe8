// `webhook`: each item as the JSON body of a POST.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { p } from '../contract/params.ts';
import { dumpJson } from '../lang/json.ts';
import { str } from '../lang/repr.ts';
import { trustedAuthorities } from '../system/authorities.ts';
import { BrineError } from '../system/failure.ts';
import { recordOf, Rejected, type Returner, SINK_PATIENCE_MS } from './returner.ts';

/** These are about the item. Any other status may be put right at either end. */
const FINAL_STATUSES = [400, 413, 415, 422];

export const send: Returner['send'] = async (item, options) => {
  const url = options.get('url', p.text);
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new BrineError('config.invalid', "the setting 'webhook.url' must be an http or https URL");
  const given = Array.from(options.get('headers', p.dict.optional()) ?? [], (pair) => pair.map(str));
  const body = Buffer.from(dumpJson(recordOf(item)));
  const { request } = await (url.startsWith('https') ? import('node:https') : import('node:http'));
  const posting = request(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'content-length': body.length, ...Object.fromEntries(given) },
    ca: url.startsWith('https') ? trustedAuthorities(options.sources[0]) : undefined,
    signal: AbortSignal.timeout(SINK_PATIENCE_MS),
  });
  const [response] = (await once(posting.on('error', () => {}).end(body), 'response')) as [IncomingMessage];
  const status = response.destroy().statusCode ?? 0;
  if (status < 200 || status > 299)
    throw new (FINAL_STATUSES.includes(status) ? Rejected : Error)(`the server answered ${status}`);
};
