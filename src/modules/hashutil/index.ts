// Hashes, signatures and Base64.
import { readFileSync } from 'node:fs';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { base64Bytes, decodeBase64, hexDigest, hmac, isSameSignature } from '../../lang/digests.ts';
import { asBytes } from '../../lang/python/arguments.ts';
import type { Value } from '../../lang/values.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { hashFile } from '../../system/hashes.ts';

/** In lines of 76 characters, as in mail. */
function base64Lines(bytes: Buffer): string {
  return bytes.toString('base64').replace(/.{1,76}/g, '$&\n');
}

const converter = (name: string, doc: string, example: string, convert: (value: Value) => Value) =>
  defineFunction({
    name: `hashutil.${name}`,
    doc,
    example: `hashutil.${name} ${example}`,
    readOnly: true,
    params: { instr: p.content },
    run: (_context, { instr }) => convert(instr),
  });

const checksum = p.text.default('md5');
const signed = { string: p.content, shared_secret: p.content };

export const functions: FunctionDeclaration[] = [
  converter('base64_b64encode', 'Text as Base64, on one line.', 'hello', (value) => asBytes(value).toString('base64')),
  converter('base64_encodestring', 'Text as Base64, in lines of 76 characters.', 'hello', (value) =>
    base64Lines(asBytes(value)),
  ),
  converter('base64_b64decode', 'The text or bytes that Base64 stands for.', 'aGVsbG8=', decodeBase64),
  converter('base64_decodestring', 'The text or bytes that lines of Base64 stand for.', 'aGVsbG8=', decodeBase64),
  ...['md5', 'sha256', 'sha512'].map((kind) =>
    converter(`${kind}_digest`, `The ${kind.toUpperCase()} of text, in hex.`, 'hello', (value) =>
      hexDigest(kind, value),
    ),
  ),
  defineFunction({
    name: 'hashutil.digest',
    doc: 'A hash of text, in hex.',
    example: 'hashutil.digest hello sha256',
    readOnly: true,
    params: { instr: p.content, checksum },
    run: (_context, args) => hexDigest(args.checksum, args.instr),
  }),
  defineFunction({
    name: 'hashutil.digest_file',
    doc: 'A hash of a file, in hex.',
    example: 'hashutil.digest_file /etc/hosts sha256',
    params: { infile: p.text, checksum },
    run: (_context, args) => hashFile(args.infile, args.checksum),
  }),
  defineFunction({
    name: 'hashutil.base64_encodefile',
    doc: 'A file as lines of Base64.',
    example: 'hashutil.base64_encodefile /etc/hosts',
    params: { fname: p.text },
    run: (_context, { fname }) => base64Lines(readFileSync(fname)),
  }),
  defineFunction({
    name: 'hashutil.base64_decodefile',
    doc: 'Writes what Base64 stands for to a file.',
    example: 'hashutil.base64_decodefile aGVsbG8= /tmp/hello',
    params: { instr: p.content, outfile: p.text },
    run(_context, { instr, outfile }) {
      writeAtomically(outfile, base64Bytes(instr));
      return true;
    },
  }),
  defineFunction({
    name: 'hashutil.hmac_compute',
    doc: 'The HMAC-SHA256 of text, in hex.',
    example: 'hashutil.hmac_compute message secret',
    readOnly: true,
    params: signed,
    run: (_context, args) => hmac('sha256', args.string, args.shared_secret, 'hex'),
  }),
  defineFunction({
    name: 'hashutil.hmac_signature',
    doc: 'Whether a Base64 HMAC-SHA256 is right.',
    example: 'hashutil.hmac_signature message secret SIGNATURE',
    readOnly: true,
    params: { ...signed, challenge_hmac: p.content },
    run: (_context, args) =>
      isSameSignature(hmac('sha256', args.string, args.shared_secret, 'base64'), args.challenge_hmac),
  }),
  defineFunction({
    name: 'hashutil.github_signature',
    doc: "Whether a webhook's signature, written KIND=HEX, is right.",
    example: 'hashutil.github_signature message secret challenge_hmac=sha256=HEX',
    readOnly: true,
    params: { ...signed, challenge_hmac: p.text },
    run(_context, args) {
      const [algorithm = ''] = args.challenge_hmac.split('=');
      return isSameSignature(
        `${algorithm}=${hmac(algorithm, args.string, args.shared_secret, 'hex')}`,
        args.challenge_hmac,
      );
    },
  }),
];
