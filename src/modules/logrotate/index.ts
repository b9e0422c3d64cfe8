// The `logrotate` module.
import { brief } from '../../contract/brief.ts';
import { defineState, succeeded } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { planned } from '../../contract/plans.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict } from '../../lang/values.ts';
import { pathParam, statOf } from '../file/paths.ts';
import { describeDirectives, editDirective, intIfPossible, readConfig, valueOf } from './config.ts';

const conf_file = pathParam.default('/etc/logrotate.conf');
const setParams = { key: p.text, value: p.value, setting: p.value.default(null), conf_file };

/** With `setting`, `key` names a stanza and `value` one of its directives. */
function compare({ key, value, setting, conf_file: path }: Args<typeof setParams>) {
  const [stanza, directive] = setting === null ? [undefined, key] : [key, str(value)];
  const [config, wanted] = [readConfig(path), intIfPossible(setting ?? value)];
  const old = valueOf(config, stanza, directive);
  return { old, wanted, save: old === wanted ? undefined : editDirective(config, stanza, directive, wanted) };
}

export const functions = [
  brief('logrotate.show_conf', 'The configuration and its includes as data.', { conf_file }, (_, args) => {
    const { globals, stanzas, includes } = readConfig(args.conf_file);
    return new Dict([
      ...describeDirectives(globals),
      ...dict({ 'include files': globals.has('include') ? new Dict(includes) : undefined }),
      ...Array.from(stanzas, ([path, { directives }]) => [path, describeDirectives(directives)] as const),
    ]);
  }),
  brief(
    'logrotate.get /var/log/wtmp rotate',
    'A global directive, a stanza, or a directive of a stanza; False if it is not set.',
    { key: p.text, value: p.text.optional(), conf_file },
    (_, { key, value, conf_file: path }) => {
      const config = readConfig(path);
      if (value) return valueOf(config, key, value);
      return config.stanzas.has(key)
        ? describeDirectives(config.stanzas.get(key)!.directives)
        : valueOf(config, undefined, key);
    },
  ),
  brief(
    'logrotate.set /var/log/wtmp rotate 2',
    'Sets a global directive, or with setting one of a stanza. False removes it.',
    setParams,
    (_, args) => {
      compare(args).save?.();
      return true;
    },
  ),
];

export const states = [
  defineState({
    name: 'logrotate.set',
    doc: 'Sets a global directive, or with setting one of a stanza, in the file that has it. False removes it.',
    example: 'keep-wtmp:\n  logrotate.set:\n    - key: /var/log/wtmp\n    - value: rotate\n    - setting: 2',
    params: { name: p.text, ...setParams },
    plan(context, args) {
      const subject = `The directive '${args.setting === null ? args.key : str(args.value)}'`;
      // An earlier state may be about to install logrotate.
      if (context.state.isTest && !statOf(args.conf_file))
        return planned(subject, `set once ${args.conf_file} exists`, new Dict(), () => {});
      const { old, wanted, save } = compare(args);
      return save
        ? planned(subject, `set to ${str(wanted)}`, dict({ old, new: wanted }), save)
        : succeeded(`${subject} is already ${str(wanted)}`);
    },
  }),
];

export const notes = [
  "Only the directive's own line changes, so a stanza keeps its scripts and comments; Salt rewrites the stanza. Scripts can be removed but not set.",
];
