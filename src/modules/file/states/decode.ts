// `file.decode`.
import { defineState, failed, succeeded } from '../../../contract/declare.ts';
import { p } from '../../../contract/params.ts';
import { traverse } from '../../../lang/traverse.ts';
import { Dict, dict } from '../../../lang/values.ts';
import { hashBytes, hashFile } from '../../../system/hashes.ts';
import { writeContent } from '../content.ts';
import { pathParam, realPath, statOf } from '../paths.ts';

export const decode = defineState({
  name: 'file.decode',
  doc: 'Writes a file from base64 text, given inline or in pillar.',
  example: '/etc/krb5.keytab:\n  file.decode:\n    - contents_pillar: kerberos:keytab',
  params: {
    name: pathParam,
    encoded_data: p.text.optional(),
    contents_pillar: p.text.optional(),
    encoding_type: p.oneOf('base64').default('base64'),
    checksum: p.text.default('md5'),
  },
  plan(context, { name, encoded_data: inline, contents_pillar: key, checksum }) {
    if (!inline === !key) return failed('argument.invalid', 'Give either encoded_data or contents_pillar');
    const encoded = key ? traverse(context.pillar, key) : inline;
    if (typeof encoded !== 'string') return failed('argument.invalid', `contents_pillar: there is no text at '${key}'`);
    if (!/^[A-Za-z\d+/]*={0,2}$/.test(encoded.replace(/\s/g, '')))
      return failed('argument.invalid', 'The data is not base64');
    const [content, present] = [Buffer.from(encoded, 'base64'), statOf(name)];
    if (present && !present.isFile()) return failed('file.conflict', `${name} exists and is not a regular file`);
    const changes = dict({ old: present ? hashFile(name, checksum) : null, new: hashBytes(content, checksum) });
    if (changes.get('old') === changes.get('new')) return succeeded(`File ${name} is in the correct state`);
    return {
      comment: `File ${name} would be written`,
      changes: present ? changes : new Dict(),
      apply() {
        writeContent(realPath(name), content, present);
        return succeeded(`File ${name} written`, changes);
      },
    };
  },
});
