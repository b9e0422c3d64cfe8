// Tar archives, through GNU tar, which recognises their compression.
import type { Context } from '../../contract/context.ts';
import { decodeLossless } from '../../lang/encodings.ts';
import { splitWords } from '../../lang/shlex.ts';
import { BrineError } from '../../system/failure.ts';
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

/** `-P` and `-C`, also in a cluster or as the shortened long options that tar accepts, and an outside top level. */
const LEAVES_TARGET = /^(-[^-CFfgHIKLNTVXb]*[PC]|--(ab|dir)|--one-t[^=]*=(\/|.*\.\.))/;

/** Users write `z`, `xzf` or `-xvz`; the action, the file and the verbosity are not theirs to choose. */
export function tarOptions(options = ''): string[] {
  const words = splitWords(options).flatMap((word, index) => {
    if (word === '--verbose') return [];
    if (!(index === 0 ? /^-?[a-zA-Z]+$/ : /^-[a-zA-Z]+$/).test(word)) return [word];
    const letters = word.replace(/[-xfv]/g, '');
    return letters ? [`-${letters}`] : [];
  });
  const stray = words.find((word) => LEAVES_TARGET.test(word));
  if (stray) throw new BrineError('argument.invalid', `with the option ${stray}, tar could write outside the target`);
  return words;
}

export function openTar(context: Context, path: string, options: readonly string[]): Archive {
  const tar = async (...words: string[]) => {
    const argv = ['tar', ...words, '--verbose', '--quoting-style=c', '--force-local', `--file=${path}`, ...options];
    return outputOf(await runTool(context, argv, { env: { TAR_OPTIONS: undefined } }), 'function.failed')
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
