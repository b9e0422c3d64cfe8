// `#!py` files and `template: py`.
import type { Context } from '../../contract/context.ts';
import type { Script } from '../../contract/extensions.ts';
import type { Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { type PythonPool, resolveGrainsFor } from './pool.ts';

export async function runScript(pool: PythonPool, context: Context, { file, text, variables }: Script): Promise<Value> {
  resolveGrainsFor(context, text);
  try {
    const args = [file, text, variables];
    return (await pool.request(context, { what: 'script', args, limit: 'extension_timeout', file })).value;
  } catch (error) {
    const isOwnMistake = error instanceof BrineError && !/^extension\.(?!failed)/.test(error.code);
    throw isOwnMistake ? new BrineError('render.failed', error.message) : error;
  }
}
