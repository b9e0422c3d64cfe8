// `file.sed` and `file.psed`, the forerunners of `file.replace` that older trees still call.
import { brief } from '../../../contract/brief.ts';
import { p } from '../../../contract/params.ts';
import { callFunction } from '../../../contract/registry.ts';
import { splitLines } from '../../../lang/difflib.ts';
import { compileRegex, escapeRegex } from '../../../lang/regex.ts';
import { splitWords } from '../../../lang/shlex.ts';
import { dict } from '../../../lang/values.ts';
import { runCommand } from '../../cmd/run.ts';
import { backupParam, readTextFile, saveText } from '../edits/text-file.ts';
import { pathParam, statOf } from '../paths.ts';

const no = p.bool.default(false);
const common = { path: pathParam, before: p.text, after: p.text, limit: p.text.default(''), backup: backupParam };

/** Unless everything is escaped, a sed expression needs only its delimiter escaped. */
function forSed(text: string, escapesAll = false): string {
  return text.replace(escapesAll ? /[/^.[$()|*+?{]/g : /\//g, '\\$&').replaceAll('\n', '\\n');
}

export const sedFunctions = [
  brief(
    "file.sed /etc/app.conf 'debug' 'info' limit=^level",
    'Substitutes in a file with sed.',
    { ...common, options: p.text.default('-r -e'), flags: p.text.default('g'), escape_all: no, negate_match: no },
    (context, args) => {
      if (!statOf(args.path)) return false;
      const address = (args.limit && `/${args.limit}/ `) + (args.negate_match ? '!' : '');
      const script = `${address}s/${forSed(args.before, args.escape_all)}/${forSed(args.after, args.escape_all)}/${args.flags}`;
      return callFunction(
        context,
        'cmd.run_all',
        [['sed', `-i${args.backup}`, ...splitWords(args.options), script, '--', args.path]],
        dict({ python_shell: false }),
      );
    },
  ),
  brief(
    "file.sed_contains /etc/app.conf 'level.*info'",
    'Whether sed finds an expression in a file.',
    { path: pathParam, text: p.text, limit: common.limit, flags: p.text.default('g') },
    async (context, args) => {
      const script = `${args.limit && `/${forSed(args.limit)}/ `}s/${forSed(args.text)}/$/p${args.flags}`;
      return (
        statOf(args.path) !== undefined &&
        (await runCommand(context, ['sed', '-n', '-r', '-e', script, '--', args.path], {})).stdout !== ''
      );
    },
  ),
  brief(
    "file.psed /etc/app.conf 'debug' 'info' limit=^level",
    "Substitutes in a file with Python's regular expressions, line by line unless multi is set.",
    { ...common, flags: p.text.default('gMS'), escape_all: no, multi: no },
    (_, args) => {
      const file = readTextFile(args.path);
      const inline = args.flags.replace(/[^IMSX]/g, '').toLowerCase();
      const regex = compileRegex(
        (inline && `(?${inline})`) + (args.escape_all ? escapeRegex(args.before) : args.before),
      );
      const edit = (text: string) =>
        compileRegex(args.limit).search(text) ? regex.sub(args.after, text, args.flags.includes('g') ? 0 : 1) : text;
      saveText(file, (args.multi ? [file.text] : splitLines(file.text)).map(edit).join(''), args.backup);
      return null;
    },
  ),
];
