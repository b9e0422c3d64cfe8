// The arguments that say how a command runs, shared by the functions and the states.
import { type Args, p, Param } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, isNumber, type Value } from '../../lang/values.ts';

function splitCommas(value: Value): string[] {
  return typeof value === 'string' ? value.split(',').map((item) => item.trim()) : asList(value).map(str);
}

/** A dict, or a list of dicts. */
function readEnvironment(value: Value): Record<string, string> | undefined {
  const layers = asList(value === '' ? null : value);
  if (!layers.every((layer) => layer instanceof Dict)) return undefined;
  return Object.fromEntries(
    layers.flatMap((layer) => Array.from(layer, ([name, item]) => [str(name), str(item ?? '')])),
  );
}

function readUmask(value: Value): number | undefined {
  const digits = str(value).replace(/^0o/, '');
  return /^0*[0-7]{1,3}$/.test(digits) ? parseInt(digits, 8) : undefined;
}

const texts = new Param('a list of texts', splitCommas).default([]);

export const command = new Param<string | string[]>('a command, or a list of its words', (value) => {
  return Array.isArray(value) ? value.map(str) : p.text.read(value);
});

export const runOptions = {
  cwd: p.text.optional(),
  stdin: p.text.optional(),
  runas: p.text.optional(),
  group: p.text.optional(),
  shell: p.text.optional(),
  python_shell: new Param('True or False', (value) => (value === null ? undefined : p.bool.read(value))).optional(),
  env: new Param('a dict, or a list of dicts', readEnvironment).default({}),
  clean_env: p.bool.default(false),
  template: new Param('the name of a template engine', (value) =>
    value === false ? '' : p.text.read(value),
  ).optional(),
  rstrip: p.bool.default(true),
  umask: new Param('an octal mask such as 022', readUmask).optional(),
  output_encoding: p.text.optional(),
  output_loglevel: p.text.default('debug'),
  log_callback: p.unsupported,
  hide_output: p.bool.default(false),
  timeout: p.number.optional(),
  reset_system_locale: p.bool.default(true),
  ignore_retcode: p.bool.default(false),
  saltenv: p.text.optional(),
  // Salt uses a terminal only to show output in its log as it comes.
  use_vt: p.notNeeded,
  bg: p.bool.default(false),
  password: p.notNeeded,
  encoded_cmd: p.notNeeded,
  raise_err: p.bool.default(false),
  prepend_path: p.text.optional(),
  success_retcodes: new Param('a list of whole numbers', (value) => {
    const codes = isNumber(value) ? [Number(str(value))] : splitCommas(value).map(Number);
    return codes.every(Number.isInteger) ? codes : undefined;
  }).default([]),
  success_stdout: texts,
  success_stderr: texts,
  redirect_stderr: p.bool.default(false),
  stdin_raw_newlines: p.bool.default(false),
  windows_codepage: p.notNeeded,
};

export type RunOptions = Partial<Args<typeof runOptions>>;
