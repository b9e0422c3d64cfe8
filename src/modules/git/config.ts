// git's configuration: the functions and the states.
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { defineState, failed, succeeded } from '../../contract/declare.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { planned } from '../../contract/plans.ts';
import { Dict, dict, equals } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { hideLogins } from '../../system/logins.ts';
import { statOf } from '../file/paths.ts';
import { planForLater } from './checkout.ts';
import { Git, userParams, word } from './run.ts';

const [text, off] = [p.text.optional(), p.bool.default(false).keywordOnly()];
const multivar = new Param('a list, or text with commas', (value) =>
  typeof value === 'string' ? value.split(',') : p.textList.read(value),
).optional();
const scope = { ...userParams, global: off };
const ignore_retcode = p.notNeeded;

class Configuration {
  readonly #git: Git;
  readonly #scope: string;

  constructor(context: Context, repo: string | undefined, args: Args<typeof scope>) {
    if (!args.global && !repo) throw new BrineError('argument.invalid', "name the repository, or set 'global'");
    this.#git = new Git(context, args.global ? '/' : repo!, args);
    this.#scope = args.global ? '--global' : '--local';
  }

  async get(key: string): Promise<string[] | null> {
    return (
      (await this.#git.ask('config', this.#scope, '--null', '--get-all', '--', key))?.split('\0').slice(0, -1) ?? null
    );
  }

  async search(keys: string, values?: string): Promise<Map<string, string[]>> {
    const found = new Map<string, string[]>();
    const listing = await this.#git.ask(
      'config',
      this.#scope,
      '--null',
      '--get-regexp',
      '--',
      keys,
      ...(values ? [values] : []),
    );
    for (const [key = '', value = ''] of listing
      ?.split('\0')
      .slice(0, -1)
      .map((entry) => entry.split(/\n(.*)/s)) ?? [])
      found.set(key, [...(found.get(key) ?? []), value]);
    return found;
  }

  async set(key: string, values: readonly string[], adds = false): Promise<void> {
    for (const [index, value] of values.entries())
      await this.#git.store(
        this.#scope,
        'config',
        this.#scope,
        index > 0 || adds ? '--add' : '--replace-all',
        '--',
        key,
        value,
      );
  }

  async unset(key: string, values: string | undefined, all: boolean): Promise<void> {
    await this.#git.run('config', this.#scope, all ? '--unset-all' : '--unset', '--', key, ...(values ? [values] : []));
  }
}

function valuesOf(args: { value: string | undefined; multivar: string[] | undefined }): string[] {
  if ((args.value === undefined) === (args.multivar === undefined))
    throw new BrineError('argument.invalid', "give either 'value' or 'multivar'");
  return args.multivar ?? [args.value!];
}

export const configFunctions = [
  brief(
    'git.config_get user.name cwd=/srv/app',
    'The last value of a key, or with all every one; None if it is not set.',
    { key: word, cwd: text, ...scope, all: off, ignore_retcode },
    async (context, args) => {
      const values = await new Configuration(context, args.cwd, args).get(args.key);
      return args.all ? values : (values?.at(-1) ?? null);
    },
  ),
  brief(
    "git.config_get_regexp '^user' cwd=/srv/app",
    'The values of the keys that match.',
    { key: word, value_regex: text, cwd: text, ...scope, ignore_retcode },
    async (context, args) =>
      new Dict(await new Configuration(context, args.cwd, args).search(args.key, args.value_regex)),
  ),
  brief(
    'git.config_set user.name Deploy cwd=/srv/app',
    'Sets a key, and returns its values.',
    { key: word, value: text, multivar, cwd: text, ...scope, add: off, ignore_retcode },
    async (context, args) => {
      const configuration = new Configuration(context, args.cwd, args);
      await configuration.set(args.key, valuesOf(args), args.add);
      return configuration.get(args.key);
    },
  ),
  brief(
    'git.config_unset user.name cwd=/srv/app',
    'Removes a key.',
    { key: word, value_regex: text, cwd: text, ...scope, all: off, ignore_retcode },
    async (context, args) => {
      await new Configuration(context, args.cwd, args).unset(args.key, args.value_regex, args.all);
      return true;
    },
  ),
];

export const configStates = [
  defineState({
    name: 'git.config_set',
    doc: "Sets a key in a repository's configuration, or with global in the user's.",
    example: 'user.email:\n  git.config_set:\n    - value: deploy@example.com\n    - global: True',
    params: { name: word, value: text, multivar, repo: text, ...scope },
    async plan(context, args) {
      const later = planForLater(context, args.name, args);
      if (later) return later;
      const [configuration, wanted] = [new Configuration(context, args.repo, args), valuesOf(args)];
      const old =
        context.state.isTest && !args.global && !statOf(args.repo!) ? null : await configuration.get(args.name);
      if (equals(old, wanted)) return succeeded(`${hideLogins(args.name)} is already set`);
      const change = dict({ old: old && old.map(hideLogins), new: wanted.map(hideLogins) });
      return planned(hideLogins(args.name), 'set', change, () =>
        configuration.set(args.name, wanted).then(() => new Dict([[hideLogins(args.name), change]])),
      );
    },
  }),
  defineState({
    name: 'git.config_unset',
    doc: 'Removes the keys that match the name, a regular expression. One with several values needs all.',
    example: 'http.proxy:\n  git.config_unset:\n    - global: True',
    params: { name: word, value_regex: text, repo: text, ...scope, all: off },
    async plan(context, args) {
      const later = planForLater(context, args.name, args);
      if (later) return later;
      const configuration = new Configuration(context, args.repo, args);
      const found = await configuration.search(`^${args.name.replace(/^\^|\$$/g, '')}$`, args.value_regex);
      if (found.size === 0) return succeeded('No such key is set');
      const several = [...found].find(([, values]) => values.length > 1)?.[0];
      if (several && !args.all)
        return failed('argument.invalid', `${hideLogins(several)} has several values; set all to remove them`);
      const shown = new Map(Array.from(found, ([key, values]) => [hideLogins(key), values.map(hideLogins)]));
      return planned([...shown.keys()].join(', '), 'removed', new Dict(shown), async () => {
        for (const key of found.keys()) await configuration.unset(key, args.value_regex, true);
      });
    },
  }),
];
