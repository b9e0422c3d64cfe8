// Text encodings by their Python names.
import { isUtf8 } from 'node:buffer';
import { PyError } from './values.ts';

function canonical(encoding: string): string {
  const name = encoding
    .toLowerCase()
    .replace(/[_ ]/g, '-')
    .replace(/^utf(?=\d)/, 'utf-')
    .replace(/-([lb]e)$/, '$1');
  return /^(latin-?1|iso-?8859-1|l1)$/.test(name)
    ? 'latin-1'
    : name.replace(/^us-ascii$/, 'ascii').replace(/^latin-/, 'latin');
}

function decoderFor(name: string): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(name.replace(/-sig$/, ''), { ignoreBOM: !/^utf-(16|8-sig)$/.test(name) });
  } catch {
    throw new PyError('LookupError', `the encoding '${name}' is not supported`);
  }
}

/** Bytes that do not decode become U+FFFD. */
export function decodeText(bytes: Buffer, encoding = 'utf-8'): string {
  const name = canonical(encoding);
  if (name === 'utf-8') return bytes.toString();
  // TextDecoder would read these two as windows-1252.
  if (name === 'latin-1') return bytes.toString('latin1');
  if (name === 'ascii') return bytes.toString('latin1').replace(/[\x80-\xff]/g, '\ufffd');
  // Streaming keeps Node off a fast path that treats windows-1252 as Latin-1.
  const decoder = decoderFor(name);
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

/** Unicode encodings, and those with one byte per character. `errors` is as in Python. */
export function encodeText(text: string, encoding = 'utf-8', errors = 'strict'): Buffer {
  const name = canonical(encoding);
  if (name === 'utf-8' || name === 'utf-8-sig') return Buffer.from(name === 'utf-8' ? text : `\ufeff${text}`);
  const wide = /^utf-(16|32)([lb]e)?$/.exec(name);
  if (wide) {
    const marked = wide[2] ? text : `\ufeff${text}`;
    const isBigEndian = wide[2] === 'be';
    if (wide[1] === '16') return isBigEndian ? Buffer.from(marked, 'utf16le').swap16() : Buffer.from(marked, 'utf16le');
    const bytes = Buffer.from(Uint32Array.from(marked, (character) => character.codePointAt(0)!).buffer);
    return isBigEndian ? bytes.swap32() : bytes;
  }
  const table = decodeText(Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)), name);
  if (table.length !== 256) throw new PyError('LookupError', `writing the encoding '${encoding}' is not supported`);
  const encoded = text.replace(/[^\0-\x7f]/gu, (character) => {
    const byte = character === '\ufffd' ? -1 : table.indexOf(character);
    return byte < 0 ? substitute(character.codePointAt(0)!, encoding, errors) : String.fromCharCode(byte);
  });
  return Buffer.from(encoded, 'latin1');
}

function substitute(code: number, encoding: string, errors: string): string {
  if (errors === 'ignore') return '';
  if (errors === 'replace') return '?';
  if (errors === 'xmlcharrefreplace') return `&#${code};`;
  const [mark, width] = code > 0xffff ? ['U', 8] : code > 0xff ? ['u', 4] : ['x', 2];
  if (errors === 'backslashreplace') return `\\${mark}${code.toString(16).padStart(width, '0')}`;
  throw new PyError('UnicodeEncodeError', `${encoding} has no character U+${code.toString(16).padStart(4, '0')}`);
}

/** What looks like one character, or else one byte. */
const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

/** UTF-8 in which each stray byte becomes a lone surrogate, as with Python's `surrogateescape`, so that no edit loses it. */
export function decodeLossless(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(SEQUENCE, (found) => {
    const sequence = Buffer.from(found, 'latin1');
    return isUtf8(sequence)
      ? sequence.toString()
      : String.fromCharCode(...Array.from(sequence, (byte) => 0xdc00 + byte));
  });
}

export function encodeLossless(text: string): Buffer {
  const parts = text.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part))),
  );
}

/** For display: the stray bytes that `decodeLossless` kept, read as Latin-1. */
export function showStrayBytes(text: string): string {
  return text.replace(/[\udc80-\udcff]/gu, (stray) => String.fromCharCode(stray.charCodeAt(0) - 0xdc00));
}
