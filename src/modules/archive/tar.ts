// Tar archives, through GNU tar, which recognises their compression.
import type { Context } from '../../contract/context.ts';
import { decodeLossless } from '../../lang/encodings.ts';
import { splitWords } from '../../lang/shlex.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import type { Archive, Member } from './members.ts';

const ESCAPES = new Map(Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }));

/** The first name on a line, which the C locale and `--quoting-style=c` make unambiguous. */
function nameIn(line: string): string {
  const quoted = /"((?:[^"\\]|\\.)*)"/.exec(line)?.[1] ?? '';
  const bytes = quoted.replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES.get(code) ?? code),
  );
  return decodeLossless(Buffer.from(bytes, 'latin1'));
}

/** Users write `z`, `xzf` or `-xvz`; the action, the file and the verbosity are not theirs to choose. */
export function tarOptions(options = ''): string[] {
  return splitWords(options).flatMap((word, index) => {
    if (word === '--verbose') return [];
    if (!(index === 0 ? /^-?[a-zA-Z]+$/ : /^-[a-zA-Z]+$/).test(word)) return [word];
    const letters = word.replace(/[-xfv]/g, '');
    return letters ? [`-${letters}`] : [];
  });
}

export function openTar(context: Context, path: string, options: readonly string[]): Archive {
  const tar = async (...words: string[]) => {
    const argv = ['tar', ...words, '--verbose', '--quoting-style=c', '--force-local', `--file=${path}`, ...options];
    return outputOf(await runTool(context, argv), 'function.failed')
      .split('\n')
      .filter(Boolean);
  };
  return {
    async list() {
      return (await tar('--list', '--numeric-owner', '--show-transformed-names')).flatMap((line): Member[] => {
        const [name, kind] = [nameIn(line), line[0] === 'd' ? 'directory' : line[0] === 'l' ? 'link' : 'file'] as const;
        // What --strip-components removes altogether is listed without a name.
        return name === '' || line[0] === 'V'
          ? []
          : [{ name: kind === 'directory' ? name.replace(/\/?$/, '/') : name, kind }];
      });
    },
    extract: async (folder) => (await tar('--extract', `--directory=${folder}`)).map(nameIn),
  };
}
