// The PROXY protocol, versions 1 and 2, by which a TCP balancer names the client that it carries.
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

const TEXT_SIGNATURE = Buffer.from('PROXY ');
const BINARY_SIGNATURE = Buffer.from('\r\n\r\n\0\r\nQUIT\n');
const MAX_TEXT_BYTES = 107;
const BINARY_FIXED_BYTES = 16;
const ADDRESS_BYTES = new Map([
  [1, 4],
  [2, 16],
]);

/** `address` is absent where the balancer speaks for itself, as in a health check. */
export type ProxyHeader = 'none' | 'incomplete' | { readonly length: number; readonly address?: string | undefined };

/** Reads the start of a connection. Throws if it begins as a header and is malformed. */
export function readProxyHeader(bytes: Buffer): ProxyHeader {
  for (const [signature, read] of [
    [TEXT_SIGNATURE, readText],
    [BINARY_SIGNATURE, readBinary],
  ] as const) {
    const compared = Math.min(bytes.length, signature.length);
    if (!bytes.subarray(0, compared).equals(signature.subarray(0, compared))) continue;
    return compared < signature.length ? 'incomplete' : read(bytes);
  }
  return 'none';
}

function readText(bytes: Buffer): ProxyHeader {
  const end = bytes.subarray(0, MAX_TEXT_BYTES).indexOf('\r\n');
  if (end < 0 && bytes.length < MAX_TEXT_BYTES) return 'incomplete';
  const [, family, address = ''] = bytes.toString('latin1', 0, Math.max(0, end)).split(' ');
  if (family === 'UNKNOWN') return { length: end + 2 };
  if (family !== `TCP${isIP(address)}` || !isIP(address)) throw new Error('its PROXY header is malformed');
  return { length: end + 2, address };
}

function readBinary(bytes: Buffer): ProxyHeader {
  if (bytes.length < BINARY_FIXED_BYTES) return 'incomplete';
  const [command, size] = [bytes.readUInt8(12), ADDRESS_BYTES.get(bytes.readUInt8(13) >> 4)];
  const length = BINARY_FIXED_BYTES + bytes.readUInt16BE(14);
  const isRelayed = command === 0x21 && size !== undefined;
  if ((command !== 0x20 && command !== 0x21) || (isRelayed && length < BINARY_FIXED_BYTES + 2 * size + 4)) {
    throw new Error('its PROXY header is malformed');
  }
  if (bytes.length < length) return 'incomplete';
  if (!isRelayed) return { length };
  const source = bytes.subarray(BINARY_FIXED_BYTES, BINARY_FIXED_BYTES + size);
  return { length, address: ipaddr.fromByteArray([...source]).toString() };
}
