// Functions that read the content of files.
import { isUtf8 } from 'node:buffer';
import { brief } from '../../../contract/brief.ts';
import type { Context } from '../../../contract/context.ts';
import { p } from '../../../contract/params.ts';
import { callFunction } from '../../../contract/registry.ts';
import { splitLines } from '../../../lang/difflib.ts';
import { decodeLossless } from '../../../lang/encodings.ts';
import { fnmatch } from '../../../lang/fnmatch.ts';
import { compileRegex } from '../../../lang/regex.ts';
import { str } from '../../../lang/repr.ts';
import { type Dict, dict, isTruthy, tuple } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { hashFile } from '../../../system/hashes.ts';
import { readRange } from '../../../system/ranges.ts';
import { cacheFile } from '../../cp/cache.ts';
import { findChecksum, parseChecksum, resolveChecksum } from '../../cp/checksums.ts';
import { type Checksum, parseSource, requireSource } from '../../cp/sources.ts';
import { renderText } from '../../cp/templates.ts';
import { diffContents } from '../content.ts';
import { readBounded, stripLeading } from '../edits/text-file.ts';
import { expandGlob } from '../glob.ts';
import { isFile, pathParam } from '../paths.ts';
import { firstAvailable, sourceParams, variablesParam } from '../states/source-content.ts';

const path = pathParam;
const form = p.text.default('sha256');
const saltenv = p.text.optional();
const optionalText = p.text.optional();

function holds(name: string, test: (text: string) => boolean): boolean {
  return isFile(name) && test(decodeLossless(readBounded(name)));
}

function checksumToDict({ algorithm, hex }: Checksum): Dict {
  return dict({ hash_type: algorithm, hsum: hex });
}

async function localCopy(
  context: Context,
  address: string,
  environment: string,
  hash: string | undefined,
): Promise<string> {
  const source = parseSource(address, environment);
  const file = await requireSource(context, source, { checksum: hash ? parseChecksum(hash) : undefined });
  return source.kind === 'local' ? source.path : cacheFile(context, source, file);
}

export const reading = [
  brief('file.read /etc/hostname', 'The content of a file.', { path, binary: p.bool.default(false) }, (_, args) => {
    const bytes = readBounded(args.path);
    if (!args.binary && !isUtf8(bytes))
      throw new BrineError('argument.invalid', `${args.path} is not UTF-8 text; binary=True reads its bytes`);
    return args.binary ? bytes : bytes.toString();
  }),
  brief('file.seek_read /dev/sda 512 0', 'Some bytes of a file.', { path, size: p.int, offset: p.int }, (_, args) =>
    readRange(args.path, args.offset, args.size),
  ),
  brief('file.get_hash /etc/passwd md5', 'The hash of a file.', { path, form, chunk_size: p.notNeeded }, (_, args) =>
    hashFile(args.path, args.form),
  ),
  brief('file.get_sum /etc/passwd', "The hash of a file, or 'File not found'.", { path, form }, (_, args) =>
    isFile(args.path) ? hashFile(args.path, args.form) : 'File not found',
  ),
  brief(
    'file.check_hash /etc/motd md5:d41d8cd98f00b204e9800998ecf8427e',
    'Whether a file has a checksum.',
    { path, file_hash: p.text },
    (_, args) => {
      const [, named, hex] = /^(\w+)[=:](.*)$/.exec(args.file_hash) ?? [];
      const wanted = named ? { algorithm: named, hex: hex!.toLowerCase() } : parseChecksum(args.file_hash);
      return hashFile(args.path, wanted.algorithm) === wanted.hex;
    },
  ),
  brief('file.contains /etc/hosts localhost', 'Whether a file holds a text.', { path, text: p.text }, (_, args) =>
    holds(args.path, (text) => text.includes(args.text.trim())),
  ),
  brief(
    "file.contains_glob /etc/hosts '*local*'",
    'Whether the whole of a file matches a glob.',
    { path, glob_expr: p.text },
    (_, args) => {
      return holds(args.path, (text) => fnmatch(text, args.glob_expr));
    },
  ),
  brief(
    'file.contains_regex /etc/hosts ^127',
    'Whether a line of a file matches a regular expression.',
    { path, regex: p.text, lchar: p.text.default('') },
    (_, args) => {
      return holds(args.path, (text) =>
        splitLines(text).some((line) => compileRegex(args.regex).search(stripLeading(line, args.lchar))),
      );
    },
  ),
  brief(
    'file.grep /etc/passwd ROOT -- -i',
    'Runs grep on the files that match a glob.',
    { path, pattern: p.text, opts: p.rest },
    (context, args) => {
      const files = expandGlob(args.path);
      const argv = [
        'grep',
        ...args.opts.map((option) => str(option).trim()),
        '-e',
        args.pattern,
        '--',
        ...(files.length > 0 ? files : [args.path]),
      ];
      return callFunction(context, 'cmd.run_all', [argv], dict({ python_shell: false }));
    },
  ),
  brief(
    'file.get_diff /etc/motd salt://motd',
    'The unified diff between two files or sources.',
    {
      file1: p.text,
      file2: p.text,
      saltenv,
      show_filenames: p.bool.default(true),
      show_changes: p.bool.default(true),
      template: p.bool.default(false),
      source_hash_file1: optionalText,
      source_hash_file2: optionalText,
    },
    async (context, args) => {
      const before = await localCopy(context, args.file1, args.saltenv ?? context.saltenv, args.source_hash_file1);
      const after = await localCopy(context, args.file2, args.saltenv ?? context.saltenv, args.source_hash_file2);
      if (hashFile(before) === hashFile(after)) return '';
      if (args.template && isTruthy(context.opts.get('obfuscate_templates'))) return '<Obfuscated Template>';
      return args.show_changes
        ? diffContents({ path: before }, { path: after }, args.show_filenames ? [before, after] : undefined)
        : '<show_changes=False>';
    },
  ),
  brief(
    'file.get_source_sum source=https://example.com/app.tar source_hash=https://example.com/SHA256SUMS',
    'The checksum that a source_hash stands for.',
    {
      file_name: optionalText,
      source: optionalText,
      source_hash: p.text,
      source_hash_name: optionalText,
      saltenv,
      verify_ssl: p.bool.default(true),
    },
    async (context, args) => {
      const names = { hashName: args.source_hash_name, destination: args.file_name, source: args.source };
      return checksumToDict(
        await resolveChecksum(context, args.source_hash, names, { saltenv: args.saltenv, verifyTls: args.verify_ssl }),
      );
    },
  ),
  brief(
    'file.extract_hash /tmp/SHA256SUMS sha256 app.tar',
    'The checksum that a file of checksums gives for a name, or None.',
    { hash_fn: path, hash_type: form, file_name: optionalText, source: optionalText, source_hash_name: optionalText },
    (_, args) => {
      const names = { hashName: args.source_hash_name, destination: args.file_name, source: args.source };
      const found = findChecksum(readBounded(args.hash_fn).toString(), names, args.hash_type || undefined);
      return found ? checksumToDict(found) : null;
    },
  ),
  brief(
    "file.source_list '[salt://a, salt://b]' '' base",
    'The first source of a list that exists, with its hash.',
    { source: sourceParams.source, source_hash: p.value.default(''), saltenv },
    async (context, args) => {
      const { address, hash } = await firstAvailable(
        { ...context, saltenv: args.saltenv ?? context.saltenv },
        args.source,
        true,
      );
      return tuple([address, hash ?? args.source_hash]);
    },
  ),
  brief(
    `file.apply_template_on_contents 'hello {{ who }}' jinja '{"who": "world"}'`,
    'Renders text as a template.',
    { contents: p.text, template: p.text, context: variablesParam, defaults: variablesParam, saltenv },
    (context, args) =>
      renderText(
        context,
        { engine: args.template, saltenv: args.saltenv, variables: [args.defaults, args.context] },
        args.contents,
        '<contents>',
      ),
  ),
];
