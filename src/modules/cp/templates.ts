// The `template` argument of functions and states.
import { isUtf8 } from 'node:buffer';
import { type Context, quietly } from '../../contract/context.ts';
import { dict, Dict, type MaybePromise } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { describeSource, type Source } from './sources.ts';

export interface Template {
  readonly engine: string;
  /** The state's own variables, which a Python template does not also get in `context`. */
  readonly given?: readonly Dict[];
  /** Later dicts override earlier ones, key by key. */
  readonly variables?: readonly (Dict | undefined)[];
  readonly saltenv?: string | undefined;
  readonly sls?: string | undefined;
  readonly localPath?: () => MaybePromise<string>;
}

const merged = (layers: readonly (Dict | undefined)[]) => new Dict(layers.flatMap((layer) => [...(layer ?? [])]));

/** Loaded on first use, since most commands and many files need no template engine. */
let renderer: typeof import('../../render/template.ts') | undefined;

export function requireEngine(engine: string): void {
  if (engine !== 'jinja' && engine !== 'py')
    throw new BrineError('unsupported', `the template engine '${engine}' is not supported; jinja and py are`);
}

/** `file` names the text in errors, and is where relative imports start. */
export async function renderText(context: Context, template: Template, text: string, file: string): Promise<string> {
  requireEngine(template.engine);
  const { given = [], variables: layers = [], sls, localPath } = template;
  const variables = merged([...given, ...layers]);
  // What a template calls is never the job's own function.
  const inner = quietly({ ...context, job: { ...context.job, fun: '' } });
  const saltenv = template.saltenv ?? context.saltenv;
  if (template.engine === 'py') {
    const { renderPythonText } = await import('../../render/python.ts');
    const withContext = merged([dict({ context: merged(layers) }), variables]);
    return renderPythonText(inner, text, { file, saltenv, sls, variables: withContext, localPath });
  }
  renderer ??= await import('../../render/template.ts');
  return (await renderer.renderTemplate(inner, { text, file, saltenv, sls, variables })).text;
}

const UTF16_MARKS = new Map(Object.entries({ fffe: 'utf-16le', feff: 'utf-16be' }));

/** As in Salt, a folder of templates may hold images. But Salt would also install a Latin-1 or UTF-16 template with its tags. */
export function isCopiedAsItIs(content: Buffer, engine: string): boolean {
  if (isUtf8(content)) return false;
  const wide = UTF16_MARKS.get(content.toString('hex', 0, 2));
  if (!wide && content.some((byte) => byte < 0x09 || (byte > 0x0d && byte < 0x1b))) return true;
  return engine === 'jinja' && !/\{[{%#]/.test(new TextDecoder(wide ?? 'latin1').decode(content));
}

export async function renderSource(
  context: Context,
  template: Template,
  source: Source,
  content: Buffer,
): Promise<Buffer> {
  if (!isUtf8(content)) {
    if (isCopiedAsItIs(content, template.engine)) return content;
    throw new BrineError('render.jinja', `${describeSource(source)} is not UTF-8 text, so it cannot be a template`);
  }
  const file = source.kind === 'http' ? describeSource(source) : source.path;
  const text = content.toString();
  // The engine drops a byte order mark, which the program that reads the result may need.
  return Buffer.from((text.startsWith('\ufeff') ? '\ufeff' : '') + (await renderText(context, template, text, file)));
}
