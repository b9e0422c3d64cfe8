// Edits the text of a hosts file, laying out changed lines as Salt does.
import { isIP } from 'node:net';
import type { Context } from '../../contract/context.ts';
import { Param } from '../../contract/params.ts';
import { splitLines } from '../../lang/difflib.ts';
import { BrineError } from '../../system/failure.ts';
import { configuredFile } from '../file/edits/configured.ts';
import { type TextFile, withFinalNewline } from '../file/edits/text-file.ts';

export interface Entry {
  readonly names: readonly string[];
  readonly comment?: string | undefined;
}

export const hostParam = new Param('a host name', (value) =>
  typeof value === 'string' && /^[^\s#]+$/.test(value) ? value : undefined,
);

export const openHosts = (context: Context): Promise<TextFile> => configuredFile(context, 'hosts.file');

function parseLine(line: string): Entry & { readonly address: string | undefined } {
  const [, words = '', comment] = /^([^#]*)(?:#\s*(.*))?/.exec(line.trim())!;
  const [address, ...names] = words.match(/\S+/g) ?? [];
  return { address, names, comment: comment || undefined };
}

function renderLine(address: string, { names, comment }: Entry): string {
  if (!isIP(address) || /\p{Cc}/u.test(comment ?? '') || !names.every((name) => hostParam.read(name)))
    throw new BrineError(
      'argument.invalid',
      `${JSON.stringify([address, ...names].join(' '))} is not an IP address with host names and a one-line comment`,
    );
  return names.length === 0 ? '' : `${address}\t\t${names.join(' ')}${comment ? `\t\t# ${comment}` : ''}\n`;
}

/** The lines of one address count as one entry. */
export function parseHosts(text: string): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const { address, names, comment } of splitLines(text).map(parseLine)) {
    const old = address === undefined ? undefined : entries.get(address);
    if (address !== undefined)
      entries.set(address, { names: [...(old?.names ?? []), ...names], comment: comment ?? old?.comment });
  }
  return entries;
}

/** In place of the address's first line, or at the end. No names remove it. */
export function withEntry(text: string, address: string, entry: Entry): string {
  const lines = splitLines(withFinalNewline(text));
  const first = lines.findIndex((line) => parseLine(line).address === address);
  const kept = lines.map((line, index) =>
    index === first ? renderLine(address, entry) : parseLine(line).address === address ? '' : line,
  );
  return kept.join('') + (first < 0 ? renderLine(address, entry) : '');
}

/** Salt lays the whole file out afresh when it adds a name or a comment. */
export function extended(text: string, address: string, names: readonly string[], comment?: string): string {
  const old = parseHosts(text).get(address);
  const entry = {
    names: [...(old?.names ?? []), ...names.filter((name) => !old?.names.includes(name))],
    comment: comment ?? old?.comment,
  };
  const tidy = (line: string) => {
    const parsed = parseLine(line);
    return (
      line.trim() &&
      (isIP(parsed.address ?? '') && parsed.names.length > 0 ? renderLine(parsed.address!, parsed) : line)
    );
  };
  return splitLines(withEntry(text, address, entry))
    .map(tidy)
    .join('');
}

export function withoutName(text: string, address: string, name: string): string {
  const drop = (line: string) => {
    const parsed = parseLine(line);
    if (parsed.address !== address || !parsed.names.includes(name)) return line;
    return renderLine(address, { ...parsed, names: parsed.names.filter((each) => each !== name) });
  };
  return splitLines(text).map(drop).join('');
}
