// Key pairs and their fingerprints. A certificate is only the wrapper that TLS needs around a pinned key.
import { createHash, createPublicKey, type KeyObject, webcrypto } from 'node:crypto';
import type { TLSSocket } from 'node:tls';

export interface PublicKey {
  readonly pem: string;
  /** SHA-256 of the key, as pairs of hex digits with colons between. */
  readonly fingerprint: string;
}

/** A private key and its certificate, as one PEM text. */
export async function generateIdentity(): Promise<string> {
  await import('reflect-metadata');
  const { X509CertificateGenerator, PemConverter } = await import('@peculiar/x509');
  const algorithm = { name: 'Ed25519' };
  const keys = (await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify'])) as webcrypto.CryptoKeyPair;
  // Pinning decides who is trusted, so the dates only have to outlast any clock.
  const validity = { notBefore: new Date('2000-01-01T00:00:00Z'), notAfter: new Date('9999-12-31T00:00:00Z') };
  const certificate = await X509CertificateGenerator.createSelfSigned(
    { name: 'CN=brine', keys, signingAlgorithm: algorithm, ...validity },
    webcrypto,
  );
  const privateKey = PemConverter.encode(await webcrypto.subtle.exportKey('pkcs8', keys.privateKey), 'PRIVATE KEY');
  return `${privateKey}\n${certificate.toString('pem')}\n`;
}

function describe(key: KeyObject): PublicKey {
  const digest = createHash('sha256')
    .update(key.export({ type: 'spki', format: 'der' }))
    .digest('hex');
  return { pem: String(key.export({ type: 'spki', format: 'pem' })), fingerprint: digest.replace(/..\B/g, '$&:') };
}

export function publicKeyOf(identity: string): PublicKey {
  return describe(createPublicKey(identity));
}

/** The key whose private half the other side proved in the handshake that it holds. */
export function peerKeyOf(socket: TLSSocket): PublicKey | undefined {
  const certificate = socket.getPeerX509Certificate();
  return certificate && describe(certificate.publicKey);
}

/** No authority vouches for either side: each checks the other's fingerprint after the handshake. */
export function tlsOptions(identity: string) {
  return { key: identity, cert: identity, minVersion: 'TLSv1.3', rejectUnauthorized: false } as const;
}
