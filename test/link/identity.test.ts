import { createPublicKey, X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { generateIdentity, publicKeyOf } from '../../src/link/identity.ts';

test('OpenSSL reads an identity as a certificate that its own key has signed', async () => {
  const identity = await generateIdentity();
  const [certificate, key] = [new X509Certificate(identity), createPublicKey(identity.split(/(?=-----BEGIN CERT)/)[0])];
  expect(certificate.verify(key)).toBe(true);
  expect(certificate.verify(createPublicKey(await generateIdentity()))).toBe(false);
  expect(certificate).toMatchObject({ subject: 'CN=brine', issuer: 'CN=brine', validTo: 'Dec 31 00:00:00 9999 GMT' });
  expect(publicKeyOf(identity).pem).toBe(key.export({ type: 'spki', format: 'pem' }));
});
