// PillarStack: a list of YAML templates, each of which sees and merges over what those before it gave.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { RootFiles } from '../../files/roots.ts';
import { fnmatch, hasGlobCharacters } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { SourceError, type SourceText } from '../../lang/source.ts';
import { traverse } from '../../lang/traverse.ts';
import { asList, deepCopy, Dict, dict, equals, PyObject, type Value } from '../../lang/values.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { forFunctions, SaltFunctions } from '../../render/functions.ts';
import { decodeSource } from '../../render/sls.ts';
import { renderTemplate } from '../../render/template.ts';
import { BrineError } from '../../system/failure.ts';
import { defineSource, harmlessId } from './source.ts';

const STRATEGIES = ['merge-last', 'merge-first', 'remove', 'overwrite'];

class TraverseFunction extends PyObject {
  readonly typeName = 'function';
  override call([data = null, path = null, fallback, delimiter]: Value[], kwargs: Dict): Value {
    const found = traverse(data, path, str(delimiter ?? kwargs.get('delimiter') ?? ':'));
    return found === undefined ? (fallback ?? kwargs.get('default') ?? null) : found;
  }
}

export const stack = defineSource({
  name: 'stack',
  params: { configs: p.rest, choices: p.keywords },
  async load(context, { configs, choices }) {
    let stacked = new Dict();
    for (const config of [...configs.map(str), ...chosenConfigs(context, choices)]) {
      if (existsSync(config)) stacked = await applyConfig(context, config, stacked);
      else if (configs.includes(config)) throw new BrineError('file.not_found', `${config} does not exist`);
    }
    return stacked;
  },
});

/** `grains:role: {web: FILE}` picks files by a value of grains, pillar or opts. */
function chosenConfigs(context: Context, choices: Dict): string[] {
  const environment = setting(context.opts, 'pillarenv') ?? setting(context.opts, 'saltenv') ?? 'base';
  return [...choices].flatMap(([selector, table]) => {
    const [source, ...path] = str(selector).split(':');
    if ((source !== 'pillar' && source !== 'grains' && source !== 'opts') || !(table instanceof Dict)) {
      throw new BrineError(
        'config.invalid',
        `'${str(selector)}' must start with pillar:, grains: or opts: and have a mapping under it`,
      );
    }
    const value = traverse(context[source], path) ?? null;
    const chosen = [...table].filter(([key]) => equals(key === '__env__' ? environment : key, value));
    return chosen
      .flatMap(([, files]) => asList(files))
      .map((file) => str(file).replaceAll('__env__', () => environment));
  });
}

async function applyConfig(given: Context, config: string, before: Dict): Promise<Dict> {
  const folder = dirname(resolve(config));
  const files = new RootFiles(new Map([['base', [folder]]]));
  // Stack templates are rendered with plain Jinja settings, in which an undefined name is empty.
  const opts = new Dict([
    ...given.opts,
    ...dict({ allow_undefined: true, jinja_env: new Dict(), jinja_trim_blocks: false, jinja_lstrip_blocks: false }),
  ]);
  const context = { ...given, files, opts, saltenv: 'base' };
  let stacked = before;
  const globals = {
    minion_id: harmlessId(given),
    pillar: given.pillar,
    pillarenv: setting(opts, 'pillarenv'),
    __opts__: given.opts,
    __grains__: given.grains,
    __salt__: new SaltFunctions(forFunctions(given)),
    __stack__: dict({ traverse: new TraverseFunction(), cfg_path: config }),
  };
  const render = async (file: string) => {
    const text = decodeSource(readFileSync(join(folder, file)), file);
    return renderTemplate(context, {
      text,
      file,
      saltenv: 'base',
      globals,
      variables: dict({ stack: stacked, ymlpath: join(folder, file) }),
    });
  };
  for (const item of listedItems(await render(basename(config)))) {
    const pattern = relative(folder, resolve(folder, item));
    // Items are commonly built from grains, which the minion chooses.
    if (item.split('/').includes('..') || pattern.startsWith('../'))
      throw new BrineError('pillar.failed', `${config} names '${item}', which may leave its folder`);
    for (const file of matchingFiles(files, pattern)) {
      const data = loadYaml(await render(file));
      if (data instanceof Dict) stacked = stackDicts(stacked, deepCopy(data));
      else if (data !== null) throw new BrineError('pillar.failed', `${file}:1: a stack file must be a mapping`);
    }
  }
  return stacked;
}

/** A YAML list, or one item on each line. */
function listedItems(source: SourceText): string[] {
  try {
    const list = loadYaml(source);
    if (Array.isArray(list)) return list.map(str);
  } catch (error) {
    if (!(error instanceof SourceError) || /^\s*- /m.test(source.text)) throw error;
  }
  return source.text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'));
}

function matchingFiles(files: RootFiles, pattern: string): string[] {
  if (!hasGlobCharacters(pattern)) return files.find('base', pattern) ? [pattern] : [];
  const globs = pattern.split('/');
  const fits = (part: string, index: number) =>
    fnmatch(part, globs[index]!) && (part[0] !== '.' || globs[index]![0] === '.');
  return files
    .list('base')
    .files.filter((path) => path.split('/').length === globs.length && path.split('/').every(fits));
}

/** Removes and returns the `__` mark that says how a dict or a list merges. */
function takeStrategy(value: Dict | Value[]): string {
  const holder = value instanceof Dict ? value : value[0];
  if (!(holder instanceof Dict) || !holder.has('__')) return 'merge-last';
  const strategy = str(holder.get('__')!);
  if (!STRATEGIES.includes(strategy))
    throw new BrineError('pillar.failed', `the strategy '${strategy}' is not one of ${STRATEGIES.join(', ')}`);
  if (value instanceof Dict) value.delete('__');
  else value.shift();
  return strategy;
}

function withoutMarks<T extends Value>(value: T): T {
  if (value instanceof Dict || Array.isArray(value)) takeStrategy(value);
  if (value instanceof Dict) for (const item of value.values()) withoutMarks(item);
  return value;
}

function stackDicts(lower: Dict, upper: Dict): Dict {
  const strategy = takeStrategy(upper);
  if (strategy === 'overwrite') return withoutMarks(upper);
  for (const [key, value] of upper) {
    const present = lower.get(key);
    if (strategy === 'remove') lower.delete(key);
    else if (present === undefined) lower.set(key, withoutMarks(value));
    else
      lower.set(
        key,
        strategy === 'merge-first' ? stackValues(withoutMarks(value), present) : stackValues(present, value),
      );
  }
  return lower;
}

function stackValues(lower: Value, upper: Value): Value {
  if (lower instanceof Dict && upper instanceof Dict) return stackDicts(lower, upper);
  if (!Array.isArray(lower) || !Array.isArray(upper)) return withoutMarks(upper);
  const strategy = takeStrategy(upper);
  if (strategy === 'remove') return lower.filter((item) => !upper.some((other) => equals(item, other)));
  return strategy === 'overwrite' ? upper : strategy === 'merge-first' ? [...upper, ...lower] : [...lower, ...upper];
}
