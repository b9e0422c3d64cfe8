// Reads and edits the mail aliases file.
import type { Context } from '../../contract/context.ts';
import { p, Param } from '../../contract/params.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import { which } from '../../system/which.ts';
import { configuredFile, saveIfChanged } from '../file/edits/configured.ts';
import { withFinalNewline } from '../file/edits/text-file.ts';

/** A line that starts with white space continues the entry above it. */
const ENTRY = /^([^\s:#][^:#\n]*?)[ \t]*:[ \t]*(.*(?:\n[ \t]+\S.*)*)\n?/gm;
const COMMENT = /\s+#.*$/;

export const aliasParam = new Param(
  'the name of an alias',
  (value) => /^[^\s:#][^:#\n]*$/.exec(p.text.read(value) ?? '')?.[0],
);
export const targetParam = new Param(
  'one line of text, or a list of addresses',
  (value) => /^\S.*$/.exec(p.textList.read(value)?.join(', ').trim() ?? '')?.[0],
);

export async function readAliases(context: Context): Promise<Map<string, string>> {
  const { text } = await configuredFile(context, 'aliases.file');
  return new Map(
    Array.from(text.matchAll(ENTRY), ([, name, target]) => [
      name!,
      target!
        .replace(COMMENT, '')
        .replace(/\s*\n\s*/g, ' ')
        .trim(),
    ]),
  );
}

/** Null removes the alias. */
export async function writeAlias(context: Context, alias: string, target: string | null): Promise<true> {
  const file = await configuredFile(context, 'aliases.file');
  let isPlaced = target === null;
  const place = (comment = '') => (isPlaced ? '' : ((isPlaced = true), `${alias}: ${target}${comment}\n`));
  const edited = file.text.replace(ENTRY, (entry, name: string, old: string) =>
    name === alias ? place(COMMENT.exec(old)?.[0]) : entry,
  );
  const text = isPlaced ? edited : withFinalNewline(edited) + place();
  saveIfChanged(file, text);
  if (text !== file.text && which('newaliases')) outputOf(await runTool(context, ['newaliases']), 'function.failed');
  return true;
}
