// The `py` renderer and template engine: the file's `run()` gives its data or its text.
import type { Context } from '../contract/context.ts';
import { Dict, dict, typeName, type Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { forFunctions } from './functions.ts';
import type { RenderRequest } from './pipeline.ts';
import { nested, slsVariables } from './variables.ts';

export async function renderPython(given: Context, text: string, request: RenderRequest): Promise<Value> {
  const { file, saltenv, sls, variables: own = new Dict() } = request;
  const { extensions } = given.registry;
  if (!extensions) throw new BrineError('unsupported', `${file}:1: Python cannot be run here`);
  const named = dict({ saltenv, sls: sls ?? '', context: own, __file__: (await request.localPath?.()) ?? file });
  const variables = new Dict([...named, ...(sls === undefined ? [] : slsVariables(file, sls, sls)), ...own]);
  return extensions.runScript(nested(forFunctions(given)), { file, text, variables });
}

export async function renderPythonText(context: Context, text: string, request: RenderRequest): Promise<string> {
  const made = await renderPython(context, text, request);
  if (typeof made === 'string') return made;
  throw new BrineError('render.failed', `${request.file}:1: run() must return text, not a ${typeName(made)}`);
}
