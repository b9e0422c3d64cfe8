// Jinja's filters for HTML and URLs.
import { asBytes, asDict, asInt, method, table, takes, valueError } from '../../python/arguments.ts';
import { isIterable, toList } from '../../python/sequences.ts';
import { str } from '../../repr.ts';
import { Dict, isTruthy, type Value } from '../../values.ts';
import { escapeHtml, Markup, Undefined } from '../objects.ts';
import type { Scope } from '../scope.ts';

const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\xa0' }));

function stripTags(value: Value): string {
  const words = str(value)
    .replace(/<!--.*?-->|<.*?>/gs, '')
    .split(/\s+/);
  return words
    .filter(Boolean)
    .join(' ')
    .replace(/&(?:#(\d+|x[\da-f]+)|(\w+));/gi, (whole, number?: string, name?: string) => {
      const code = Number(`0${number}`);
      return code <= 0x10ffff ? String.fromCodePoint(code) : (ENTITIES.get(name ?? '') ?? whole);
    });
}

function quoteForUrl(value: Value, unsafe: RegExp): string {
  const bytes = asBytes(value instanceof Uint8Array ? value : str(value));
  return bytes
    .toString('latin1')
    .replace(unsafe, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

export function urlEncode(value: Value): string {
  if (typeof value === 'string' || !isIterable(value)) return quoteForUrl(value, /[^\w.~/-]/g);
  const pairs = value instanceof Dict ? [...value] : toList(value).map(toList);
  if (pairs.some((pair) => pair.length !== 2)) throw valueError('a query is made from a dict or from pairs');
  return pairs
    .map((pair) => pair.map((part) => quoteForUrl(part, /[^\w.~ -]/g).replaceAll(' ', '+')).join('='))
    .join('&');
}

const WEB_ADDRESS =
  /^(?:(?:https?:\/\/|www\.)[\w%.-]*[a-z]{2}|(?:[\w%-]{2,}\.)+(?:com|net|int|edu|gov|org|info|mil)|https?:\/\/(?:[\d.]+|\[[\da-f:]+\]))(?::\d{1,5})?(?:[/?#]\S*)?$/i;
const MAIL_ADDRESS = /^(?:mailto:)?([^\s:@]+@\w[\w.-]*\.\w+)$/;

function linkify(
  text: Value,
  limit: Value = null,
  nofollow: Value = false,
  target: Value = null,
  rel: Value = null,
  schemes: Value = null,
): string {
  const relations = new Set([
    'noopener',
    ...(isTruthy(nofollow) ? ['nofollow'] : []),
    ...(str(rel ?? '').match(/\S+/g) ?? []),
  ]);
  const attributes = ` rel="${escapeHtml([...relations].sort().join(' '))}"${isTruthy(target) ? ` target="${escapeHtml(target)}"` : ''}`;
  const link = (word: string): string => {
    if (WEB_ADDRESS.test(word)) {
      const label = limit !== null && word.length > asInt(limit) ? `${word.slice(0, asInt(limit))}...` : word;
      return `<a href="${/^https?:\/\//.test(word) ? '' : 'https://'}${word}"${attributes}>${label}</a>`;
    }
    if (MAIL_ADDRESS.test(word)) return word.replace(MAIL_ADDRESS, '<a href="mailto:$1">$1</a>');
    const hasScheme = toList(schemes ?? []).some((scheme) => word !== scheme && word.startsWith(str(scheme)));
    return hasScheme ? `<a href="${word}"${attributes}>${word}</a>` : word;
  };
  return escapeHtml(text).replace(/\S+/g, (word) => {
    const [, before, middle = '', after = ''] = /^((?:\(|&lt;)*)(.*?)((?:[).,]|&gt;)*)$/s.exec(word)!;
    // A closing bracket belongs to the address if it was opened inside it.
    const own = middle.split('(').length > middle.split(')').length ? after.indexOf(')') + 1 : 0;
    return before + link(middle + after.slice(0, own)) + after.slice(own);
  });
}

function xmlAttributes(fields: Value, autospace: Value = true): string {
  const present = [...asDict(fields)].filter(([, value]) => value !== null && !(value instanceof Undefined));
  if (present.some(([name]) => /[\s/>=]/.test(str(name))))
    throw valueError("an attribute's name cannot hold a space, '/', '>' or '='");
  const text = present.map(([name, value]) => ` ${escapeHtml(name)}="${escapeHtml(value)}"`).join('');
  return isTruthy(autospace) ? text : text.slice(1);
}

const escape = takes('s', (value) => new Markup(escapeHtml(value)));
const asHtml = ({ autoescape }: Scope, html: string) => (autoescape ? new Markup(html) : html);

export const HTML_FILTERS = table<Scope>({
  e: escape,
  escape,
  forceescape: takes('value', (value) => new Markup(escapeHtml(str(value)))),
  safe: takes('value', (value) => new Markup(str(value))),
  striptags: takes('value', stripTags),
  urlencode: takes('value', urlEncode),
  urlize: method('value trim_url_limit? nofollow? target? rel? extra_schemes?', (scope, text, ...options) =>
    asHtml(scope, linkify(text, ...options)),
  ),
  xmlattr: method('d autospace?', (scope, fields, autospace) => asHtml(scope, xmlAttributes(fields, autospace))),
});
