// Sends a file through its pipe of renderers: the one on its `#!` line, or the `renderer` setting.
import { setting } from '../config/settings.ts';
import type { Context } from '../contract/context.ts';
import type { ServedFile } from '../files/client.ts';
import { loadJson } from '../lang/json.ts';
import { plainSource, type SourceText } from '../lang/source.ts';
import { didYouMean } from '../lang/suggest.ts';
import { Dict, isTruthy, type MaybePromise, type Value } from '../lang/values.ts';
import { loadYaml } from '../lang/yaml/load.ts';
import { BrineError } from '../system/failure.ts';
import { decryptGpg } from './gpg.ts';
import { decodeSource } from './sls.ts';

export interface RenderRequest {
  /** As errors name it, and as relative imports start from it. */
  readonly file: string;
  readonly saltenv: string;
  readonly sls?: string | undefined;
  readonly variables?: Dict | undefined;
  /** A file on this host with the text, for Python's `__file__`. */
  readonly localPath?: (() => MaybePromise<string>) | undefined;
  /** The pipe for a file without a `#!` line, in place of the setting. */
  readonly renderer?: string | undefined;
}

export const RENDERERS = ['jinja', 'yaml', 'json', 'gpg', 'text', 'py'];
const SHEBANG = /^#!(?!\/)(.*)/;

export async function renderServed(context: Context, served: ServedFile, request: RenderRequest): Promise<Value> {
  return renderText(context, decodeSource(await served.read(), request.file), {
    ...request,
    localPath: () => served.localPath(),
  });
}

/** Text if no renderer of the pipe makes data of it. A file with nothing in it is an empty dict. */
export async function renderText(context: Context, given: string, request: RenderRequest): Promise<Value> {
  const text = given.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
  if (text.trim() === '') return new Dict();
  let source: SourceText = plainSource(text, request.file);
  let data: Value | undefined;
  for (const name of renderersOf(context.opts, text, request)) {
    if (name === 'gpg' && data !== undefined) {
      data = await decryptGpg(context, data, source.origin(1));
    } else if (data !== undefined) {
      throw new BrineError(
        'render.failed',
        `${request.file}:1: '${name}' needs text, but comes after a renderer that makes data`,
      );
    } else if (name === 'gpg') {
      const decrypted = await decryptGpg(context, source.text, source.origin(1));
      if (typeof decrypted === 'string') source = { ...source, text: decrypted };
      else data = decrypted;
    } else if (name === 'py') {
      const made = await (await import('./python.ts')).renderPython(context, source.text, request);
      if (typeof made === 'string') source = { text: made, origin: () => ({ file: request.file, line: 1 }) };
      else data = made ?? new Dict();
    } else if (name === 'jinja') {
      source = await renderJinja(context, source.text, request);
    } else if (name !== 'text') {
      data = name === 'yaml' ? markOrdered(loadYaml(source)) : readJson(source);
      if (!isTruthy(data)) data = new Dict();
    }
  }
  return data ?? source.text;
}

async function renderJinja(
  context: Context,
  text: string,
  { file, saltenv, sls, variables }: RenderRequest,
): Promise<SourceText> {
  const { renderTemplate } = await import('./template.ts');
  return renderTemplate(context, { text, file, saltenv, sls: sls ?? '', variables });
}

function markOrdered(value: Value): Value {
  if (Array.isArray(value)) value.forEach(markOrdered);
  else if (value instanceof Dict && !value.isOrdered) {
    value.isOrdered = true;
    value.forEach(markOrdered);
  }
  return value;
}

export function readJson(source: SourceText): Value {
  const text = source.text.replace(SHEBANG, '');
  return text.trim() === '' ? null : loadJson({ ...source, text });
}

export function renderersOf(
  opts: Dict,
  text: string,
  { file, renderer }: Pick<RenderRequest, 'file' | 'renderer'>,
): string[] {
  const pipe = SHEBANG.exec(text)?.[1] ?? renderer ?? setting(opts, 'renderer');
  const [allowed, refused] = [setting(opts, 'renderer_whitelist'), setting(opts, 'renderer_blacklist')];
  const modern = pipe.trim().replace(/^(yaml|json)_(jinja|mako|wempy)$/, '$2|$1');
  return modern.split('|').map((part) => {
    const name = part.trim();
    if (!RENDERERS.includes(name)) {
      throw new BrineError(
        'unsupported',
        `${file}:1: the renderer '${name}' is not supported; there are ${RENDERERS.join(', ')}.${name.length > 3 ? didYouMean(name, RENDERERS) : ''}`,
      );
    }
    if (refused.includes(name) || (allowed.length > 0 && !allowed.includes(name))) {
      throw new BrineError(
        'render.failed',
        `${file}:1: renderer_blacklist or renderer_whitelist forbids the renderer '${name}'`,
      );
    }
    return name;
  });
}
