// The two formats of sources.list(5), read and written so that what is not edited stays as it was.

export interface Source {
  readonly type: string;
  /** By their one-line names, such as `arch` and `signed-by`, with commas between values. */
  readonly options: ReadonlyMap<string, string>;
  readonly uri: string;
  readonly dist: string;
  readonly comps: readonly string[];
  readonly disabled: boolean;
  readonly comment: string;
}

/** A line or a stanza with its line breaks, or text between them. */
export interface Block {
  readonly text: string;
  readonly sources: readonly Source[];
}

export interface Format {
  split(text: string): Block[];
  write(source: Source): string;
  /** The texts of the blocks that remain when one source is taken out. */
  without(block: Block, source: Source): string[];
  join(texts: readonly string[]): string;
}

const LINE =
  /^\s*(#+\s*)?(deb|deb-src)\s+(?:\[([^\]]*)\]\s*)?([a-z][\w+.-]*:(?:\[[^\]]*\]|[^\s#])+)\s+([^\s#]+)([^#]*)(?:#(.*))?$/i;

const wordsOf = (text: string) => text.split(/\s+/).filter(Boolean);

export function parseLine(line: string): Source | undefined {
  const [, hash, type, options = '', uri = '', dist = '', comps = '', comment = ''] = LINE.exec(line.trimEnd()) ?? [];
  if (!type) return undefined;
  const pairs = wordsOf(options).map((option) => option.split(/=(.*)/s));
  return {
    type,
    options: new Map(pairs.map(([name = '', value = '']) => [name, value])),
    uri,
    dist,
    comps: wordsOf(comps),
    disabled: hash !== undefined,
    comment: comment.trim(),
  };
}

export function formatLine({ type, options, uri, dist, comps, disabled, comment }: Source): string {
  const bracket = options.size > 0 ? `[${Array.from(options, (pair) => pair.join('=')).join(' ')}]` : '';
  return [disabled ? '#' : '', type, bracket, uri, dist, ...comps, comment && `#${comment}`].filter(Boolean).join(' ');
}

const ended = (text: string) => (text.endsWith('\n') ? text : `${text}\n`);

const oneLine: Format = {
  split: (text) =>
    (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => ({ text: line, sources: [parseLine(line) ?? []].flat() })),
  write: (source) => `${formatLine(source)}\n`,
  without: () => [],
  join: (texts) => texts.map(ended).join(''),
};

const LONG_NAMES = new Map([
  ['arch', 'Architectures'],
  ['lang', 'Languages'],
  ['target', 'Targets'],
]);
const STRUCTURE = ['types', 'uris', 'suites', 'components', 'enabled'];
/** A field with its continuation lines and the comments among those. */
const FIELD = /^([^\s#:]+):(.*(?:(?:\n#.*)*\n[ \t].*)*)/gm;

function parseStanza(text: string): Source[] {
  const fields = new Map(
    Array.from(text.matchAll(FIELD), ([, name = '', value = '']) => [name.toLowerCase(), value.replace(/\n#.*/g, '')]),
  );
  const words = (name: string) => wordsOf(fields.get(name) ?? '');
  const shortName = (name: string) => [...LONG_NAMES].find(([, long]) => long.toLowerCase() === name)?.[0] ?? name;
  const options = new Map(
    [...fields]
      .filter(([name]) => !STRUCTURE.includes(name))
      .map(([name, value]) => [shortName(name), isEmbeddedKey(value) ? value : wordsOf(value).join(',')]),
  );
  const shared = {
    options,
    comps: words('components'),
    disabled: /^(no|false|off|0)$/i.test(words('enabled').join()),
    comment: '',
  };
  return words('types').flatMap((type) =>
    words('uris').flatMap((uri) => words('suites').map((dist) => ({ type, uri, dist, ...shared }))),
  );
}

export function isEmbeddedKey(value: string): boolean {
  return value.includes('-----BEGIN');
}

function writeStanza({ type, options, uri, dist, comps, disabled, comment }: Source): string {
  const longName = (name: string) => LONG_NAMES.get(name) ?? name.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
  const lines = [
    comment && `# ${comment}`,
    `Types: ${type}`,
    `URIs: ${uri}`,
    `Suites: ${dist}`,
    comps.length > 0 && `Components: ${comps.join(' ')}`,
    ...Array.from(
      options,
      ([name, value]) => `${longName(name)}:${isEmbeddedKey(value) ? value : ` ${value.replaceAll(',', ' ')}`}`,
    ),
    disabled && 'Enabled: no',
  ];
  return `${lines.filter(Boolean).join('\n')}\n`;
}

/** A stanza stands for every combination of its types, addresses and suites, so the rest may need up to three. */
function withoutCombination({ text, sources }: Block, { type, uri, dist }: Source): string[] {
  const all = (key: 'type' | 'uri' | 'dist') => [...new Set(sources.map((source) => source[key]))];
  const but = (key: 'type' | 'uri' | 'dist', left: string) => all(key).filter((each) => each !== left);
  const remainders = [
    [but('type', type), all('uri'), all('dist')],
    [[type], but('uri', uri), all('dist')],
    [[type], [uri], but('dist', dist)],
  ];
  return remainders
    .filter((lists) => lists.every((list) => list.length > 0))
    .map((lists) =>
      text.replace(FIELD, (field, name: string) => {
        const list = lists[STRUCTURE.indexOf(name.toLowerCase())];
        return list ? `${name}: ${list.join(' ')}` : field;
      }),
    );
}

const deb822: Format = {
  split: (text) =>
    text
      .split(/(?<=\n)(?:\r?\n)+/)
      .filter((stanza) => stanza.trim())
      .map((stanza) => ({ text: stanza, sources: parseStanza(stanza) })),
  write: writeStanza,
  without: withoutCombination,
  join: (texts) => texts.map(ended).join('\n'),
};

export function formatOf(path: string): Format {
  return path.endsWith('.sources') ? deb822 : oneLine;
}
