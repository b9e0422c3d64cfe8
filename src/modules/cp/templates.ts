// The `template` argument of functions and states.
import { isUtf8 } from 'node:buffer';
import { type Context } from '../../contract/context.ts';
import { Dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { describeSource, type Source } from './sources.ts';

export interface Template {
  readonly engine: string;
  /** Later dicts override earlier ones, key by key. */
  readonly variables?: readonly (Dict | undefined)[];
  readonly saltenv?: string | undefined;
  readonly sls?: string | undefined;
}

export function renderText(_context: Context, template: Template, _text: string, file: string): Promise<string> {
  throw new BrineError(
    'unsupported',
    `cannot render ${file}: the template engine '${template.engine}' is not supported`,
  );
}

export async function renderSource(
  context: Context,
  template: Template,
  source: Source,
  content: Buffer,
): Promise<Buffer> {
  if (!isUtf8(content)) {
    throw new BrineError('render.jinja', `${describeSource(source)} is not UTF-8 text, so it cannot be a template`);
  }
  const file = source.kind === 'http' ? describeSource(source) : source.path;
  return Buffer.from(await renderText(context, template, content.toString(), file));
}
