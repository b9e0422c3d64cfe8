// Runs inside the thread of one JavaScript file. Its text is sent there, so it may use nothing from outside itself.
import type * as Modules from 'node:module';
import type * as Paths from 'node:path';
import type * as Vm from 'node:vm';
import type * as Threads from 'node:worker_threads';
import type * as Api from '../../../types/extension.d.ts';
import type { Described, Fault, FromThread, ParamShape, ThreadData, ToThread, Work } from './messages.ts';

interface Exports extends Record<string, unknown> {
  functions?: Api.FunctionDeclaration[];
  states?: Api.StateDeclaration[];
}

export function threadMain(builtIn: (name: string) => unknown, api: typeof Api): void {
  const { parentPort, workerData } = builtIn('node:worker_threads') as typeof Threads;
  const { compileFunction } = builtIn('node:vm') as typeof Vm;
  const { createRequire } = builtIn('node:module') as typeof Modules;
  const { dirname } = builtIn('node:path') as typeof Paths;
  const { entry, files } = workerData as ThreadData;
  const send = (message: FromThread) => parentPort!.postMessage(message);
  const modules = new Map<string, { exports: Exports }>();
  const plans = new Map<number, Api.Plan>();
  const asked = new Map<number, { resolve(value: Api.Data): void; reject(error: Error): void }>();
  let lastAsked = 0;

  function load(path: string): Exports {
    if (modules.has(path)) return modules.get(path)!.exports;
    const [{ code, imports }, module] = [files[path]!, { exports: {} }];
    const find = (name: string): unknown =>
      name === 'brinestack/extension'
        ? api
        : Object.hasOwn(imports, name)
          ? load(imports[name]!)
          : createRequire(path)(name);
    modules.set(path, module);
    // These are not parameters, since an ES module may declare the names itself.
    const options = { filename: path, contextExtensions: [{ __filename: path, __dirname: dirname(path) }] };
    compileFunction(code, ['module', 'exports', 'require'], options)(module, module.exports, find);
    return module.exports;
  }

  function describe({
    name,
    doc,
    example,
    params,
    ...rest
  }: Api.FunctionDeclaration | Api.StateDeclaration): Described {
    const shapes = Object.entries(params ?? {}).map(([key, param]) => {
      if (!(param instanceof Object && 'shape' in param)) throw new TypeError(`'${key}' of ${name} must come from p`);
      return [key, param.shape as ParamShape] as const;
    });
    return {
      name: String(name),
      doc: String(doc ?? ''),
      example: String(example ?? name),
      params: Object.fromEntries(shapes),
      unsafeToRepeat: 'unsafeToRepeat' in rest && rest.unsafeToRepeat === true,
      hasReaction: 'react' in rest,
    };
  }

  function requireList(name: string, list: unknown, method: string): void {
    if (!Array.isArray(list) || !list.every((each: Exports | undefined) => typeof each?.[method] === 'function'))
      throw new TypeError(`'${name}' must be an array of declarations, each with a function '${method}'`);
  }

  function contextFor(within: number, scope: Api.DataObject): Api.Context {
    const log = (level: keyof Api.Context['log']) => (message: string) =>
      send({ kind: 'log', level, message: String(message) });
    return {
      ...(scope as Pick<Api.Context, 'id' | 'saltenv' | 'grains' | 'pillar' | 'opts'>),
      log: { debug: log('debug'), info: log('info'), warning: log('warning'), error: log('error') },
      call(name, args = [], named = {}) {
        // Made here, so that its stack has the caller's line.
        const { stack } = new Error();
        return new Promise((resolve, reject) => {
          send({ kind: 'call', id: ++lastAsked, within, call: [name, args, named] });
          asked.set(lastAsked, { resolve, reject: (error) => reject(Object.assign(error, { stack })) });
        });
      },
    };
  }

  async function perform(id: number, work: Work, context: Api.Context): Promise<unknown> {
    const own = load(entry);
    const { functions = [], states = [] } = own;
    if (work.what === 'describe') {
      requireList('functions', functions, 'run');
      requireList('states', states, 'plan');
      const exported = Object.keys(own).filter((name) => typeof own[name] === 'function');
      return { functions: functions.map(describe), states: states.map(describe), exported };
    }
    if (work.what === 'apply') {
      const plan = plans.get(work.plan);
      plans.delete(work.plan);
      if (!plan) throw new Error('its thread ended between planning and applying');
      return plan.apply();
    }
    if (work.what === 'hook') return (own[work.name] as Api.Pillar)(context, work.input);
    const args = work.input as Api.Args<Api.Params>;
    if (work.what === 'run') return functions.find(({ name }) => name === work.name)!.run(context, args);
    const observed = await states.find(({ name }) => name === work.name)![work.what]!(context, args);
    if (!(observed instanceof Object && 'apply' in observed)) return observed;
    plans.set(id, observed);
    return { comment: observed.comment, changes: observed.changes, plan: id };
  }

  function faultOf(error: unknown): Fault {
    const stack = error instanceof Error ? (error.stack ?? '') : '';
    if (error instanceof api.Failure) return { code: error.code, message: error.message, stack };
    // `fetch` says only "fetch failed", and keeps the reason here.
    const cause = error instanceof Error && error.cause instanceof Error ? `: ${error.cause.message}` : '';
    return { code: undefined, message: String(error).split('\nRequire stack')[0]! + cause, stack };
  }

  parentPort!.on('message', (message: ToThread) => {
    const { id } = message;
    if (message.kind === 'work') {
      perform(id, message.work, contextFor(id, message.scope))
        .then((value) => send({ kind: 'done', id, value }))
        .catch((error) => send({ kind: 'done', id, fault: faultOf(error) }));
      return;
    }
    const { fault, value = null } = message;
    if (fault) asked.get(id)?.reject(new api.Failure(fault.code!, fault.message));
    else asked.get(id)?.resolve(value);
    asked.delete(id);
  });
}
