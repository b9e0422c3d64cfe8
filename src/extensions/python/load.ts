// Imports a Python file, and declares what it defines as if it were built in.
import { takesKeywords } from '../../contract/bind.ts';
import type { Context } from '../../contract/context.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { str } from '../../lang/repr.ts';
import { asList, type Dict, type Value } from '../../lang/values.ts';
import { BrineError, failure } from '../../system/failure.ts';
import { type ExtensionFile, shownPath } from '../folders.ts';
import { Declined, type Limit, type Unit } from '../unit.ts';
import type { FromPython } from './answers.ts';
import { applyEdits } from './edits.ts';
import type { PythonFunction } from './function.ts';
import { hooksOf } from './hooks.ts';
import { type PythonPool, resolveGrainsFor } from './pool.ts';
import { paramsOf, pythonCall } from './signature.ts';
import { statesOf } from './states.ts';
import { field } from './wire.ts';

export async function loadPython(pool: PythonPool, context: Context, file: ExtensionFile): Promise<Unit> {
  const { kind, path } = file;
  resolveGrainsFor(context, file.text);
  const { value: described } = await pool
    .request(context, { what: 'describe', args: [kind, path], limit: 'extension_load_timeout', file: path })
    .catch((error: unknown) => {
      const isRaised = error instanceof BrineError && !error.code.startsWith('extension.');
      throw isRaised ? new BrineError('extension.failed', error.message) : error;
    });
  const declined = field(described, 'declined');
  if (declined !== null) throw new Declined(`${shownPath(context, path)}: ${str(declined)}`);

  const limit: Limit = ['grains', 'beacons', 'returners'].includes(kind)
    ? 'extension_load_timeout'
    : 'extension_timeout';
  const functions = asList(field(described, 'functions')).map((each): PythonFunction => {
    const [name, line] = [str(field(each, 'name')), Number(field(each, 'line'))];
    const place = `${shownPath(context, path)}:${line}`;
    return {
      name,
      place,
      pythonFile: path,
      doc: str(field(each, 'doc')) || `Defined at ${place}.`,
      outputter: str(field(each, 'outputter') ?? ''),
      params: paramsOf(field(each, 'params')),
      async call(caller: Context, args: Value[], kwargs: Dict) {
        resolveGrainsFor(caller, file.text);
        const request = { what: 'call' as const, args: [kind, path, name, args, kwargs], limit, file: path, line };
        const { value: returned, retcode } = await pool.request(caller, request);
        const [value = null, edits = null] = asList(returned);
        applyEdits(args, kwargs, edits);
        if (typeof retcode === 'number' && retcode !== 0) caller.job.fail(retcode, failure('function.failed'));
        return value;
      },
    };
  });
  const names = asList(field(described, 'names')).map(str);
  return {
    names,
    functions: kind === 'states' ? [] : functions.map((each) => declareFunction(each, names)),
    states: kind === 'states' ? statesOf(functions, names[0]!) : [],
    hooks: hooksOf(kind, functions),
  };
}

function declareFunction(own: PythonFunction, modules: readonly string[]): FunctionDeclaration & FromPython {
  const { name, doc, params, pythonFile, outputter } = own;
  return {
    name,
    doc,
    params,
    pythonFile,
    example: `${modules[0]}.${name}`,
    ...(outputter && { outputter }),
    run(context, bound) {
      const { args, kwargs } = pythonCall(params, bound);
      const { fun, jid } = context.job;
      const isJobsOwn = !context.openTemplates && modules.some((module) => fun === `${module}.${name}`);
      if (isJobsOwn && takesKeywords({ name, params }))
        kwargs.set('__pub_fun', fun).set('__pub_jid', jid).set('__pub_pid', process.pid);
      return own.call(context, args, kwargs);
    },
  };
}
