// Key pairs and their fingerprints. A certificate is only the wrapper that TLS needs around a pinned key.
import { createHash, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import type { TLSSocket } from 'node:tls';
import { asPem, selfSigned } from './certificate.ts';

export interface PublicKey {
  readonly pem: string;
  /** SHA-256 of the key, as pairs of hex digits with colons between. */
  readonly fingerprint: string;
}

/** A private key and its certificate, as one PEM text. */
export async function generateIdentity(): Promise<string> {
  const keys = generateKeyPairSync('ed25519');
  return `${String(keys.privateKey.export({ type: 'pkcs8', format: 'pem' }))}${selfSigned(keys)}`;
}

function describe(key: KeyObject): PublicKey {
  const der = key.export({ type: 'spki', format: 'der' });
  const digest = createHash('sha256').update(der).digest('hex');
  return { pem: asPem('PUBLIC KEY', der), fingerprint: digest.replace(/..\B/g, '$&:') };
}

export function publicKeyOf(identity: string): PublicKey {
  return describe(createPublicKey(identity));
}

/** The key whose private half the other side proved in the handshake that it holds. */
export function peerKeyOf(socket: TLSSocket): PublicKey | undefined {
  const certificate = socket.getPeerX509Certificate();
  return certificate && describe(certificate.publicKey);
}

/** From 3.5 on, OpenSSL's own choice resists quantum computers. Before, it may be P-384, at four times the cost of X25519. */
const KEY_EXCHANGE = /^3\.[0-4]\./.test(process.versions.openssl) ? 'X25519:P-256' : 'auto';

/** No authority vouches for either side: each checks the other's fingerprint after the handshake, and loads no roots. */
export function tlsOptions(identity: string) {
  return {
    key: identity,
    cert: identity,
    ca: [] as string[],
    minVersion: 'TLSv1.3',
    ecdhCurve: KEY_EXCHANGE,
    rejectUnauthorized: false,
  } as const;
}
