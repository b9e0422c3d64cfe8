// The `sysrc` module: the variables of FreeBSD's rc.conf files.
import { brief } from '../../contract/brief.ts';
import { defineState, failed, succeeded } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { planned } from '../../contract/plans.ts';
import { Dict, dict } from '../../lang/values.ts';
import { Sysrc, type Variable } from './program.ts';

const matching = (expects: string, pattern: RegExp) =>
  new Param(expects, (given) => pattern.exec(p.text.read(given) ?? '')?.[0]);

const name = matching('the name of a shell variable', /^[a-z_]\w*$/i);
const nameWithOperator = matching('the name of a shell variable, with or without + or - after it', /^[a-z_]\w*[+-]?$/i);
const place = {
  // sysrc splits the path at spaces, and puts it into shell commands.
  file: matching('an absolute path without spaces or shell syntax', /^\/[\w@%+=:,./-]+$/)
    .optional()
    .keywordOnly(),
  jail: matching('the name or number of a jail', /^[^\s-]\S*$/)
    .optional()
    .keywordOnly(),
};

/** sysrc cannot keep a double quote. A pair around a plain word has no effect in rc.conf, and Salt drops it too. */
const value = new Param('one line of text, with double quotes only around plain words', (given) => {
  const text = typeof given === 'boolean' ? (given ? 'YES' : 'NO') : p.text.read(given);
  const unquoted = text?.replace(/(?<!\\)"([\w@%+=:,./-]*)"/g, '$1');
  return unquoted === undefined || /["\n\0]/.test(unquoted) ? undefined : unquoted;
});

/** The shell reads such a value as something else, so it cannot be compared before it is written. */
const isExpanded = (text: string) => /[$`\\]/.test(text);

function byFile(variables: readonly Variable[]): Dict {
  const files = new Map<string, Dict>();
  for (const each of variables) files.set(each.file, (files.get(each.file) ?? new Dict()).set(each.name, each.value));
  return new Dict(files);
}

const described = (variable: Variable | undefined) => (variable ? byFile([variable]) : null);

export const functions = [
  brief(
    'sysrc.get name=sshd_enable',
    'By file, one variable or all that are set. None if there is no such variable.',
    { name: name.optional(), ...place, includeDefaults: p.bool.default(false).keywordOnly() },
    async (context, args) => {
      const sysrc = new Sysrc(context, args);
      return args.name ? described(await sysrc.get(args.name)) : byFile(await sysrc.all(args.includeDefaults));
    },
  ),
  brief(
    "sysrc.set sshd_flags '-p 2222'",
    'Sets a variable. After its name, + adds words to the value and - takes them out.',
    { name: nameWithOperator, value, ...place },
    async (context, args) => {
      const sysrc = new Sysrc(context, args);
      await sysrc.checkSyntax(args.name, args.value);
      return described(await sysrc.set(args.name, args.value));
    },
  ),
  brief('sysrc.remove sshd_flags', 'Removes a variable.', { name, ...place }, async (context, args) => {
    await new Sysrc(context, args).remove(args.name);
    return `${args.name} removed`;
  }),
].map((declaration) => ({ ...declaration, needsProgram: 'sysrc' }));

export const states = [
  defineState({
    name: 'sysrc.managed',
    doc: 'Gives a variable of rc.conf a value. True and False are YES and NO.',
    example: 'syslogd_flags:\n  sysrc.managed:\n    - value: -ss',
    params: { name, value, ...place },
    async plan(context, { name, value, ...where }) {
      const sysrc = new Sysrc(context, where);
      const old = await sysrc.get(name);
      const unchanged = succeeded(`${name} already has that value`);
      if (old?.value === value) return unchanged;
      await sysrc.checkSyntax(name, value);
      return {
        comment: `${name} would be set`,
        changes: dict({ old: described(old), new: `${name} = ${value} will be set.` }),
        async apply() {
          const now = await sysrc.set(name, value);
          const isSame = now.value === old?.value && now.file === old.file;
          const changes = isSame ? new Dict() : dict({ old: described(old), new: described(now) });
          if (now.value !== value && !isExpanded(value))
            return failed('function.failed', `${name} was written, but reads back as another value`, changes);
          return isSame ? unchanged : succeeded(`${name} was set`, changes);
        },
      };
    },
  }),
  defineState({
    name: 'sysrc.absent',
    doc: 'Removes a variable from rc.conf, so that its default holds.',
    example: 'syslogd_flags:\n  sysrc.absent',
    params: { name, ...place },
    async plan(context, { name, ...where }) {
      const sysrc = new Sysrc(context, where);
      const old = await sysrc.get(name);
      if (!old || sysrc.isDefault(old)) return succeeded(`${name} is not set`);
      return planned(name, 'removed', dict({ old: described(old), new: `"${name}" will be removed.` }), async () => {
        await sysrc.remove(name);
        return dict({ old: described(old), new: `${name} removed` });
      });
    },
  }),
];

export const notes = [
  "This has not been run on FreeBSD, and Brine's minion is not supported there. It was compared with Salt on Linux, through " +
    'the `sysrc` script of FreeBSD 9.2, with a stand-in for `jexec`. The test suite has only a stand-in for `sysrc`.',
  'A value is written between double quotes, so the shell expands `$`, backticks and backslashes in it whenever rc.conf is ' +
    'read. `test=True` always predicts a change for such a value. A value that would be a syntax error there is refused.',
  'Unlike Salt: `YES`, `NO` and numbers are not set again on every run; a variable that has only its default counts as ' +
    'absent; a value may hold `: ` and `->`; a new variable can be set in a jail; and a new value is reported without a space before it.',
];
