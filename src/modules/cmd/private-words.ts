// Keeps logins out of the command line of a Ruby or Node program that takes them in no other way.
import type { Context } from '../../contract/context.ts';
import { hasLogin, hideLogins } from '../../system/logins.ts';
import type { ToolResult } from '../../system/tools.ts';
import { environmentFor } from './environment.ts';
import { withPrivateFiles } from './private-folder.ts';
import { runAs, type Setting } from './tool.ts';

const rubyText = (text: string) => `'${text.replace(/['\\]/g, '\\$&')}'`;

/** Each script also takes itself out of the variable, since a child of the program may outlive it. */
const INTERPRETERS = {
  ruby: {
    variable: 'RUBYOPT',
    file: 'words.rb',
    option: (path: string) => `-r${path}`,
    script: (words: readonly string[], before: string) =>
      `ARGV[-${words.length}..-1] = [${words.map(rubyText).join(', ')}] if ARGV.any? { |word| word.include?('<redacted>@') }\n` +
      `ENV['RUBYOPT'] = ${rubyText(before)}\n`,
  },
  node: {
    variable: 'NODE_OPTIONS',
    file: 'words.cjs',
    option: (path: string) => `--require=${JSON.stringify(path)}`,
    script: (words: readonly string[], before: string) =>
      `if (process.argv.some((word) => word.includes('<redacted>@')))\n` +
      `  process.argv.splice(-${words.length}, Infinity, ...${JSON.stringify(words)});\n` +
      `process.env.NODE_OPTIONS = ${JSON.stringify(before)};\n`,
  },
};

/** The interpreter loads a private script first, which puts the real words in place of those that others can see. */
export async function runWithPrivateWords(
  context: Context,
  interpreter: keyof typeof INTERPRETERS,
  [program, ...words]: readonly [string, ...string[]],
  setting: Setting,
): Promise<ToolResult> {
  if (!words.some(hasLogin)) return runAs(context, [program, ...words], setting);
  const { variable, file, option, script } = INTERPRETERS[interpreter];
  const runas = setting.user || context.runas;
  const usual = await environmentFor(context, { runas, env: setting.env }, context.environment.SHELL || '/bin/sh');
  const before = usual[variable] ?? '';
  return withPrivateFiles(
    runas,
    () => ({ [file]: script(words, before) }),
    (folder) => {
      const env = { ...setting.env, [variable]: `${before} ${option(`${folder}/${file}`)}`.trim() };
      return runAs(context, [program, ...words.map(hideLogins)], { ...setting, env });
    },
  );
}
