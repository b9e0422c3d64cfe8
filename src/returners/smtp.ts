// `smtp`: one mail for each item.
import { createTransport } from 'nodemailer';
import { p } from '../contract/params.ts';
import { repr, str } from '../lang/repr.ts';
import { Dict } from '../lang/values.ts';
import { nestedLines } from '../output/nested.ts';
import { painter } from '../output/style.ts';
import { trustedAuthorities } from '../system/authorities.ts';
import { messageOf } from '../system/failure.ts';
import { type Item, Rejected, type Returner, SINK_PATIENCE_MS, textOf } from './returner.ts';

const MAX_SUBJECT = 200;

function bodyOf(item: Item): string {
  const { data } = item;
  const laidOut = (key: string) =>
    nestedLines(key ? (data.get(key) ?? null) : data, painter({ colour: false, keepControls: false }), { indent: 4 });
  if (item.kind === 'event') return [`tag: ${item.tag}`, 'data:', ...laidOut('')].join('\n');
  const failure = data.get('failure');
  return [
    `id: ${textOf(data, 'id')}`,
    `function: ${textOf(data, 'fun')}`,
    `function args: ${repr(data.get('fun_args') ?? [])}`,
    `jid: ${textOf(data, 'jid')}`,
    `status: ${textOf(data, 'status')}`,
    ...(failure instanceof Dict ? [`failure: ${textOf(failure, 'code')}`, `hint: ${textOf(failure, 'hint')}`] : []),
    'return:',
    ...laidOut('return'),
  ].join('\n');
}

export const send: Returner['send'] = async (item, options) => {
  for (const key of ['gpgowner', 'template']) options.get(key, p.unsupported);
  const fields = options
    .get('fields', p.textList.default([]))
    .flatMap((each) => each.split(',').map((name) => name.trim()));
  const subject = [
    options.get('subject', p.text.default('Brine')),
    ...(item.kind === 'event' ? [item.tag] : []),
    ...fields.flatMap((name) => (item.data.has(name) ? [`${name}:${str(item.data.get(name)!)}`] : [])),
  ];
  const [user, pass] = ['username', 'password'].map((key) => options.get(key, p.text.optional()));
  const [port, usesTls] = [options.get('port', p.int.default(25)), options.get('tls', p.bool.default(false))];
  const transport = createTransport({
    host: options.get('host', p.text.default('localhost')),
    port,
    secure: usesTls && port === 465,
    requireTLS: usesTls,
    ignoreTLS: !usesTls,
    tls: { ca: usesTls ? trustedAuthorities(options.sources[0]) : undefined },
    ...(user && pass && { auth: { user, pass } }),
    connectionTimeout: SINK_PATIENCE_MS,
    greetingTimeout: SINK_PATIENCE_MS,
    socketTimeout: 6 * SINK_PATIENCE_MS,
  });
  const mail = {
    from: options.get('from', p.text),
    to: options.get('to', p.textList),
    subject: subject
      .join(' ')
      .replace(/\p{C}+/gu, ' ')
      .slice(0, MAX_SUBJECT),
    text: `${bodyOf(item)}\n`.replaceAll('\n', '\r\n'),
  };
  await transport.sendMail(mail).catch((error: { responseCode?: number; command?: string }) => {
    // A refusal of the login or an address is for the settings to put right, and then every mail will go.
    throw error.command === 'DATA' && (error.responseCode ?? 0) >= 500 ? new Rejected(messageOf(error)) : error;
  });
};
