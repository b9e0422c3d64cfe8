// The `locale` module.
import { existsSync } from 'node:fs';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { defineState, succeeded } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { readSystemFile, wordsByLine } from '../../system/read.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import { openText, saveIfChanged } from '../file/edits/configured.ts';
import { withFinalNewline } from '../file/edits/text-file.ts';
import { parseAssignments } from '../grains/core/distribution.ts';

const [SUPPORTED, GENERATED] = ['/usr/share/i18n/SUPPORTED', '/etc/locale.gen'];

const locale = new Param(
  'a locale such as en_US.UTF-8',
  (value) => /^\w[\w.@-]*( \w[\w-]*)?$/.exec(p.text.read(value) ?? '')?.[0],
);

/** As the C library lists it: `en_US.UTF-8 UTF-8` is `en_US.utf8`. */
const normalised = (name: string) =>
  name.split(' ')[0]!.replace(/\.[^@]*/, (codeset) => codeset.toLowerCase().replaceAll('-', ''));

const settingsFile = ({ grains }: Context) =>
  openText(grains.get('os_family') === 'Debian' ? '/etc/default/locale' : '/etc/locale.conf');
const current = (context: Context) => parseAssignments(settingsFile(context).text).get('LANG') ?? '';

function setLocale(context: Context, name: string): true {
  const [file, line] = [settingsFile(context), `LANG="${name}"`];
  return saveIfChanged(
    file,
    /^LANG=/m.test(file.text) ? file.text.replace(/^LANG=.*/gm, line) : `${withFinalNewline(file.text)}${line}\n`,
  );
}

async function listAvailable(context: Context): Promise<string[]> {
  return outputOf(await runTool(context, ['locale', '-a']), 'function.failed')
    .split('\n')
    .filter(Boolean);
}

const isAvailable = async (context: Context, name: string) =>
  (await listAvailable(context)).map(normalised).includes(normalised(name));

async function generate(context: Context, name: string): Promise<true> {
  const listed = wordsByLine(readSystemFile(SUPPORTED))
    .find(([each]) => normalised(each!) === normalised(name))
    ?.join(' ');
  if (existsSync(GENERATED)) {
    if (!listed) throw new BrineError('argument.invalid', `${SUPPORTED} does not list ${name}`);
    const file = openText(GENERATED);
    const lines = withFinalNewline(file.text).split('\n').slice(0, -1);
    // The comment at the top of the file has examples, which are indented further.
    const place = lines.findIndex((line) => line.replace(/^# ?/, '').trimEnd() === listed);
    lines[place < 0 ? lines.length : place] = listed;
    saveIfChanged(file, `${lines.join('\n')}\n`);
    outputOf(await runTool(context, ['locale-gen']), 'function.failed');
  } else {
    const [full = name, charmap = /\.([^@]*)/.exec(name)?.[1] ?? 'UTF-8'] = (listed ?? name).split(' ');
    outputOf(
      await runTool(context, ['localedef', '-i', full.replace(/\.[^@]*/, ''), '-f', charmap, full]),
      'function.failed',
    );
  }
  if (!(await isAvailable(context, name)))
    throw new BrineError('function.failed', `${name} is still not available after generating it`);
  return true;
}

export const functions = [
  brief('locale.list_avail', 'The locales that are available.', {}, listAvailable),
  brief('locale.avail en_US.UTF-8', 'Whether a locale is available.', { locale: p.text }, (context, args) =>
    isAvailable(context, args.locale),
  ),
  brief('locale.gen_locale en_US.UTF-8', 'Generates a locale.', { locale, verbose: p.unsupported }, (context, args) =>
    generate(context, args.locale),
  ),
  brief('locale.get_locale', "The host's default locale.", {}, current),
  brief('locale.set_locale en_US.UTF-8', "Sets the host's default locale.", { locale }, (context, args) =>
    setLocale(context, args.locale),
  ),
];

export const states = [
  defineState({
    name: 'locale.present',
    doc: 'Generates a locale unless it is available.',
    example: 'en_US.UTF-8:\n  locale.present',
    params: { name: locale },
    async plan(context, { name }) {
      if (await isAvailable(context, name)) return succeeded(`The locale ${name} is available`);
      return unpredicted(
        context,
        planned(`The locale ${name}`, 'generated', dict({ locale: name }), () => generate(context, name)),
      );
    },
  }),
  defineState({
    name: 'locale.system',
    doc: "Sets the host's default locale.",
    example: 'en_US.UTF-8:\n  locale.system',
    params: { name: locale },
    plan(context, { name }) {
      if (current(context) === name) return succeeded(`The default locale is ${name}`);
      return unpredicted(
        context,
        planned('The default locale', `set to ${name}`, dict({ locale: name }), () => setLocale(context, name)),
      );
    },
  }),
];

export const notes = [
  'The default is `LANG` in `/etc/default/locale` on Debian, and in `/etc/locale.conf` elsewhere. Only Debian is tested.',
];
