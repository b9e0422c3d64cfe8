// State runs that are previewed now, and kept on the minion until someone there approves them.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict, dict } from '../../lang/values.ts';
import { dumpYaml } from '../../lang/yaml/dump.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { askedTest, isTestArgument } from './session.ts';

const pathOf = ({ folders }: Context) => join(folders.data, 'state-requests.yaml');

function readRequests(context: Context): Dict {
  const path = pathOf(context);
  const requests = existsSync(path) ? loadYaml(plainSource(readFileSync(path, 'utf8'), path)) : null;
  return requests instanceof Dict ? requests : new Dict();
}

function changeRequests<T>(context: Context, change: (requests: Dict) => T): T {
  const requests = readRequests(context);
  const answer = change(requests);
  mkdirSync(context.folders.data, { recursive: true, mode: 0o700 });
  writeAtomically(pathOf(context), dumpYaml(requests, { sortKeys: false }), { mode: 0o600 });
  return answer;
}

function requestNamed(context: Context, name: string): Dict {
  const request = readRequests(context).get(name);
  if (request instanceof Dict) return request;
  throw new BrineError('argument.invalid', `There is no state request '${name}'`);
}

export const requestFunctions: FunctionDeclaration[] = [
  defineFunction({
    name: 'state.request',
    doc: 'Shows what state.apply would change, and keeps the request for state.run_request.',
    example: 'state.request web name=rollout',
    outputter: 'highstate',
    params: { mods: p.value.default(null), name: p.text.default('default').keywordOnly(), kwargs: p.keywords },
    async run(context, { mods, name, kwargs }) {
      const preview = await callFunction(context, 'state.test', [mods], kwargs);
      changeRequests(context, (requests) =>
        requests.set(name, dict({ test_run: preview, mods, kwargs: new Dict(kwargs).set('test', true) })),
      );
      return preview;
    },
  }),
  defineFunction({
    name: 'state.check_request',
    doc: 'The requests that are waiting, or one of them.',
    example: 'state.check_request',
    readOnly: true,
    params: { name: p.text.optional() },
    run: (context, { name }) => (name ? requestNamed(context, name) : readRequests(context)),
  }),
  defineFunction({
    name: 'state.clear_request',
    doc: 'Drops one request, or all of them.',
    example: 'state.clear_request rollout',
    params: { name: p.text.optional() },
    run(context, { name }) {
      if (name) return changeRequests(context, (requests) => requests.delete(name));
      changeRequests(context, (requests) => requests.clear());
      return true;
    },
  }),
  defineFunction({
    name: 'state.run_request',
    doc: 'Applies a request that is waiting, and drops it once its states have run.',
    example: 'state.run_request rollout',
    outputter: 'highstate',
    resumable: true,
    params: { name: p.text.default('default'), kwargs: p.keywords },
    async run(context, { name, kwargs }) {
      const request = requestNamed(context, name);
      const kept = [...(p.dict.read(request.get('kwargs') ?? null) ?? [])].filter(([key]) => !isTestArgument(key));
      const results = await callFunction(
        context,
        'state.apply',
        [request.get('mods') ?? null],
        new Dict([...kept, ...kwargs]),
      );
      if (results instanceof Dict && !askedTest({ kwargs }))
        changeRequests(context, (requests) => requests.delete(name));
      return results;
    },
  }),
];
