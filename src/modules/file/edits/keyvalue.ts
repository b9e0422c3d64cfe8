// `file.keyvalue`.
import { defineState, succeeded } from '../../../contract/declare.ts';
import { type Args, p } from '../../../contract/params.ts';
import { splitLines } from '../../../lang/difflib.ts';
import { showStrayBytes } from '../../../lang/encodings.ts';
import { str } from '../../../lang/repr.ts';
import { Dict, dict, typeName, type Value } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { pathParam, statOf } from '../paths.ts';
import { lineEndingOf, planEdit, readTextFile, stripLeading, withFinalNewline } from './text-file.ts';

const no = p.bool.default(false);
const params = {
  name: pathParam,
  key: p.text.optional(),
  value: p.value.default(null),
  key_values: p.dict.optional(),
  separator: p.text.default('='),
  append_if_not_found: no,
  prepend_if_not_found: no,
  show_changes: p.bool.default(true),
  ignore_if_missing: no,
  count: p.int.default(1),
  uncomment: p.text.default(' \t'),
  key_ignore_case: no,
  value_ignore_case: no,
};

interface Setting {
  readonly key: string;
  readonly value: Value;
  /** How many lines have been given the value. */
  seen: number;
}

/** `count` lines of each key stay and the rest go; -1 keeps them all. The log is in Salt's own form of diff. */
function editPairs(
  text: string,
  settings: readonly Setting[],
  args: Args<typeof params>,
): { text: string; log: string[] } {
  const { separator, count } = args;
  const ending = lineEndingOf(text);
  const isSame = (left: string, right: string, ignoresCase: boolean) =>
    left === right || (ignoresCase && left.toLowerCase() === right.toLowerCase());
  const log: string[] = [];
  const kept = splitLines(text).map((line) => {
    const bare = stripLeading(line, args.uncomment);
    const key = bare.slice(0, Math.max(0, bare.indexOf(separator)));
    const setting = settings.find((each) => isSame(each.key, key, args.key_ignore_case));
    const [isCommented, isSurplus] = [bare !== line, count >= 0 && (setting?.seen ?? 0) >= count];
    if (!setting || (isCommented && (isSurplus || count < 0))) return line;
    setting.seen++;
    const hasValue = isSame(
      bare.slice(key.length + separator.length).trim(),
      str(setting.value).trim(),
      args.value_ignore_case,
    );
    if (hasValue && !isCommented && !isSurplus) return line;
    log.push(`- ${line}`);
    if (isSurplus) return '';
    const written = key + separator + str(setting.value);
    log.push(
      typeof setting.value === 'string' ? `+ ${written}\n` : `+ ${written} (from ${typeName(setting.value)} type)\n`,
    );
    return written + ending;
  });
  const missing = settings
    .filter(({ seen }) => seen < Math.abs(count))
    .map(({ key, value }) => key + separator + str(value) + ending);
  if (missing.length > 0 && args.append_if_not_found) {
    return {
      text: withFinalNewline(kept.join('')) + missing.join(''),
      log: [...log, '- <EOF>\n', ...missing.map((line) => `+ ${line}`), '+ <EOF>\n'],
    };
  }
  if (missing.length === 0 || !args.prepend_if_not_found) return { text: kept.join(''), log };
  // Each in turn goes to the top.
  missing.reverse();
  return { text: [...missing, ...kept].join(''), log: ['  <SOF>\n', ...missing.map((line) => `+ ${line}`), ...log] };
}

export const keyvalueState = defineState({
  name: 'file.keyvalue',
  doc: 'Sets the values of keys in a file of key and value lines.',
  example:
    "/etc/ssh/sshd_config:\n  file.keyvalue:\n    - key: PermitRootLogin\n    - value: 'no'\n    - separator: ' '\n    - uncomment: '# '",
  params,
  plan(_, args) {
    const single = args.key !== undefined && args.value !== null ? new Dict([[args.key, args.value]]) : undefined;
    const pairs = single ?? args.key_values;
    if (!pairs?.size || (single && args.key_values))
      throw new BrineError('argument.invalid', 'give either key and value, or key_values');
    if (args.ignore_if_missing && !statOf(args.name)) return succeeded(`${args.name} does not exist`);
    const file = readTextFile(args.name);
    const { text, log } = editPairs(
      file.text,
      Array.from(pairs, ([key, value]) => ({ key: str(key), value, seen: 0 })),
      args,
    );
    return planEdit(file, text, {}, dict({ diff: args.show_changes ? showStrayBytes(log.join('')) : undefined }));
  },
});
