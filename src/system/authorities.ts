import type { Dict } from '../lang/values.ts';
import { BrineError } from './failure.ts';
import { readSystemFile } from './read.ts';

const CA_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/ca-bundle.pem'];

/** Node trusts only its built-in list, whereas operators add their own authority to the system's. */
export function trustedAuthorities(opts: Dict): string | undefined {
  const named = opts.get('ca_bundle') ?? process.env.SSL_CERT_FILE;
  if (typeof named !== 'string') return CA_BUNDLES.map(readSystemFile).find(Boolean);
  const bundle = readSystemFile(named);
  if (bundle === undefined) throw new BrineError('config.invalid', `the certificate bundle ${named} cannot be read`);
  return bundle;
}
