// Renders a reactor's files for one event, and says what they call.
import { readFileSync } from 'node:fs';
import { expandGlob, hasWildcard } from '../config/glob.ts';
import { placeOf } from '../config/place.ts';
import type { Context } from '../contract/context.ts';
import { str } from '../lang/repr.ts';
import { asList, Dict, dict, type Value } from '../lang/values.ts';
import { renderServed, renderText } from '../render/pipeline.ts';
import { decodeSource } from '../render/sls.ts';
import { BrineError, messageOf } from '../system/failure.ts';

interface Rendered {
  /** `place` is the file, the line and the ID, for errors. */
  readonly reactions: { file: string; place: string; fun: string; options: Dict }[];
  readonly errors: { file: string; message: string }[];
}

async function renderFile(context: Context, file: string, variables: Dict): Promise<Value> {
  if (!file.startsWith('salt://'))
    return renderText(context, decodeSource(readFileSync(file), file), { file, saltenv: 'base', variables });
  const [path = '', saltenv = 'base'] = file.slice('salt://'.length).split('?saltenv=');
  const served = await context.files.find(saltenv, path);
  if (!served) throw new BrineError('source.not_found', `${file} does not exist`);
  return renderServed(context, served, { file: path, saltenv, variables });
}

/** Reads `local.cmd.run: [...]`, `local: [cmd.run, ...]`, or the bare name of a function. */
export function callsIn(body: Value): { fun: string; options: Dict }[] | undefined {
  if (typeof body === 'string') return [{ fun: body, options: new Dict() }];
  if (!(body instanceof Dict) || [...body.values()].some((items) => items !== null && !Array.isArray(items)))
    return undefined;
  return Array.from(body, ([name, given]) => {
    const items = asList(given);
    const options = new Dict(items.flatMap((item) => (item instanceof Dict ? [...item] : [])));
    return { fun: [name, ...items.filter((item) => typeof item === 'string')].map(str).join('.'), options };
  });
}

/** A file that fails does not keep the others from reacting. */
export async function renderReactions(
  context: Context,
  patterns: readonly string[],
  tag: string,
  data: Dict,
): Promise<Rendered> {
  const rendered: Rendered = { reactions: [], errors: [] };
  const files = patterns.flatMap((each) => (each.startsWith('/') && hasWildcard(each) ? expandGlob(each) : [each]));
  for (const file of files) {
    try {
      const content = (await renderFile(context, file, dict({ tag, data }))) ?? new Dict();
      if (!(content instanceof Dict))
        throw new BrineError('render.failed', `${file}:1: it must be a dict of reactions`);
      for (const [id, body] of content) {
        const [place, calls] = [`${placeOf(content, id) || `${file}: `}'${str(id)}'`, callsIn(body)];
        if (!calls)
          rendered.errors.push({ file, message: `${place} must be of the form 'local.FUNCTION: [ARGUMENT, ...]'` });
        for (const { fun, options } of calls ?? []) rendered.reactions.push({ file, place, fun, options });
      }
    } catch (error) {
      rendered.errors.push({ file, message: messageOf(error) });
    }
  }
  return rendered;
}
