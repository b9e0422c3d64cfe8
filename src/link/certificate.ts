// The one self-signed certificate that TLS needs around a key (RFC 5280, RFC 8410). Only the key and signature vary.
// A general X.509 library would cost each daemon more time and memory than all the rest of its start.
import { type KeyObject, sign } from 'node:crypto';

const TAG = { integer: 2, bits: 3, oid: 6, text: 12, shortTime: 23, longTime: 24, sequence: 48, set: 49, version: 160 };

/** DER, for up to 255 bytes. */
function element(tag: number, ...parts: (Buffer | string | number[])[]): Buffer {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([tag, ...(content.length < 128 ? [] : [0x81]), content.length]), content]);
}

export function asPem(label: string, der: Buffer): string {
  return `-----BEGIN ${label}-----\n${der.toString('base64').replace(/.{64}(?!$)/g, '$&\n')}\n-----END ${label}-----\n`;
}

export function selfSigned({ publicKey, privateKey }: { publicKey: KeyObject; privateKey: KeyObject }): string {
  const ed25519 = element(TAG.sequence, element(TAG.oid, [0x2b, 0x65, 0x70]));
  const commonName = element(TAG.sequence, element(TAG.oid, [0x55, 0x04, 0x03]), element(TAG.text, 'brine'));
  const name = element(TAG.sequence, element(TAG.set, commonName));
  // Pinning decides who is trusted, so the dates only have to outlast any clock.
  const dates = [element(TAG.shortTime, '000101000000Z'), element(TAG.longTime, '99991231000000Z')];
  const [version3, serial] = [element(TAG.version, element(TAG.integer, [2])), element(TAG.integer, [1])];
  const key = publicKey.export({ type: 'spki', format: 'der' });
  const signed = element(TAG.sequence, version3, serial, ed25519, name, element(TAG.sequence, ...dates), name, key);
  const signature = element(TAG.bits, [0], sign(null, signed, privateKey));
  return asPem('CERTIFICATE', element(TAG.sequence, signed, ed25519, signature));
}
