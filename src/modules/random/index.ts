// Random values. With a seed they are the ones that Salt gives.
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { hexDigest } from '../../lang/digests.ts';
import { asBytes } from '../../lang/python/arguments.ts';
import { checkItemCount } from '../../lang/python/limits.ts';
import { Random } from '../../lang/python/random.ts';
import { toList } from '../../lang/python/sequences.ts';
import { CRYPT_ALPHABET, cryptPassword } from './crypt.ts';

const CLASSES = {
  lowercase: /[a-z]/,
  uppercase: /[A-Z]/,
  digits: /\d/,
  punctuation: /(?![a-zA-Z\d])[!-~]/,
  whitespace: /\s/,
};
const ASCII = Array.from({ length: 127 }, (_, code) => String.fromCharCode(code));

function randomText(length: number, characters: Iterable<string>): string {
  checkItemCount(length);
  const [choices, random] = [[...new Set(characters)], new Random()];
  return Array.from({ length }, () => choices[random.below(choices.length)]).join('');
}

const [on, off, seed] = [p.bool.default(true), p.bool.default(false), p.value.default(null)];

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'random.get_str',
    doc: 'Random text that is fit for a password.',
    example: 'random.get_str 32 punctuation=False',
    params: {
      length: p.int.default(20),
      chars: p.text.optional(),
      lowercase: on,
      uppercase: on,
      digits: on,
      punctuation: on,
      whitespace: off,
      printable: off,
    },
    run(_context, args) {
      const names = (Object.keys(CLASSES) as (keyof typeof CLASSES)[]).filter((name) => args.printable || args[name]);
      const ofClasses = ASCII.filter((character) => names.some((name) => CLASSES[name].test(character)));
      return randomText(args.length, args.chars && !args.printable ? args.chars : ofClasses);
    },
  }),
  defineFunction({
    name: 'random.rand_int',
    doc: 'A whole number from start to end, both included.',
    example: 'random.rand_int 1 100',
    readOnly: true,
    params: { start: p.int.default(1), end: p.int.default(10), seed },
    run: (_context, { start, end, seed }) => start + new Random(seed).below(end - start + 1),
  }),
  defineFunction({
    name: 'random.seed',
    doc: "A number below range that is always the same for one hash, which is the minion's id unless given.",
    example: 'random.seed 60',
    readOnly: true,
    params: { range: p.int.default(10), hash: seed },
    run: ({ grains, id }, { range, hash }) => new Random(hash ?? grains.get('id') ?? id).below(range),
  }),
  defineFunction({
    name: 'random.sample',
    doc: 'Some items of a list, chosen at random.',
    example: `random.sample '[a, b, c]' 2`,
    readOnly: true,
    params: { value: p.value, size: p.int, seed },
    run: (_context, { value, size, seed }) => new Random(seed).sample(toList(value), size),
  }),
  defineFunction({
    name: 'random.shuffle',
    doc: 'A list in random order.',
    example: `random.shuffle '[a, b, c]'`,
    readOnly: true,
    params: { value: p.value, seed },
    run: (_context, { value, seed }) => new Random(seed).sample(toList(value), toList(value).length),
  }),
  defineFunction({
    name: 'random.hash',
    doc: 'A hash of text, in hex.',
    example: 'random.hash hello sha256',
    readOnly: true,
    params: { value: p.content, algorithm: p.text.default('sha512') },
    run: (_context, { value, algorithm }) => hexDigest(algorithm, value),
  }),
  defineFunction({
    name: 'random.str_encode',
    doc: 'Text as Base64.',
    example: 'random.str_encode hello',
    readOnly: true,
    params: { value: p.content, encoder: p.oneOf('base64').default('base64') },
    run: (_context, { value }) => asBytes(value).toString('base64'),
  }),
  defineFunction({
    name: 'random.shadow_hash',
    doc: 'A password hash for /etc/shadow. A salt or a password that is left out is random.',
    example: 'random.shadow_hash mysalt mypassword sha512',
    params: {
      crypt_salt: p.text.optional(),
      password: p.text.optional(),
      algorithm: p.oneOf('sha512', 'sha256', 'md5').default('sha512'),
    },
    run: (_context, { crypt_salt, password, algorithm }) =>
      cryptPassword(
        algorithm,
        password ?? randomText(20, CRYPT_ALPHABET),
        crypt_salt ?? randomText(16, CRYPT_ALPHABET),
      ),
  }),
];
