// The functions that run states which come with the call, or from a file outside the file roots.
import { readFileSync } from 'node:fs';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { renderText } from '../../render/pipeline.ts';
import { decodeSource } from '../../render/sls.ts';
import { gatherData } from '../../state/compile/gather.ts';
import { CompileError } from '../../state/compile/high.ts';
import type { Origin } from '../../state/compile/parse.ts';
import { compileLow, planRun } from '../../state/compile/plan.ts';
import { findDeclaration } from '../../state/run/execute.ts';
import { BrineError } from '../../system/failure.ts';
import { askedTest, isTestArgument, queue, running, type Session, sessionParams, test } from './session.ts';

async function runData({ context, run }: Session, data: Value, origin: Origin): Promise<Dict> {
  return run(planRun(compileLow(await gatherData(context, data, origin), context.opts), context.opts));
}

async function runText(session: Session, text: string, file: string, sls?: string): Promise<Dict> {
  const { saltenv } = session.context;
  return runData(session, await renderText(session.context, text, { file, saltenv, sls }), {
    sls,
    saltenv,
    start: { file, line: 1 },
  });
}

async function runLow({ context, run }: Session, low: Dict): Promise<Dict> {
  const state = { low, location: undefined, locations: new Map(), warnings: [] };
  // With one state there is no run to go on with, so Salt counts an unknown function as a compile error.
  await findDeclaration(context, state).catch((error: unknown) => {
    throw error instanceof BrineError ? new CompileError([error.message]) : error;
  });
  return run(planRun([state], context.opts));
}

export const inlineFunctions: FunctionDeclaration[] = [
  defineFunction({
    name: 'state.single',
    doc: 'Runs one state function; other named arguments go to it.',
    example: 'state.single file.directory /srv/www user=www',
    outputter: 'highstate',
    resumable: true,
    params: { fun: p.text, name: p.value, test, queue, ...sessionParams },
    run: (context, args) =>
      running(context, { ...args, test: askedTest(args), kwargs: new Dict() }, {}, async (session) => {
        const [, state, fun] = /^(\w+)\.(\w+)$/.exec(args.fun) ?? [];
        if (!state) throw new CompileError([`'${args.fun}' is not of the form MODULE.FUNCTION`]);
        const own = [...args.kwargs].filter(([name]) => !isTestArgument(name));
        return runLow(session, new Dict([...own, ...dict({ state, fun, __id__: args.name, name: args.name })]));
      }),
  }),
  defineFunction({
    name: 'state.low',
    doc: "Runs one state that is given as low data, and answers with that state's result alone.",
    example: `state.low '{"state": "file", "fun": "directory", "name": "/srv/www"}'`,
    params: { data: p.dict, queue, test: test.keywordOnly(), ...sessionParams },
    resumable: true,
    async run(context, args) {
      const results = await running(context, args, {}, (session) => {
        const missing = ['state', 'fun', 'name'].filter((key) => !args.data.has(key));
        if (missing.length > 0) throw new CompileError(missing.map((key) => `The low data has no '${key}'`));
        return runLow(session, new Dict([['__id__', str(args.data.get('name')!)], ...args.data]));
      });
      return results instanceof Dict ? ([...results.values()][0] ?? null) : results;
    },
  }),
  defineFunction({
    name: 'state.high',
    doc: 'Runs states that are given as data.',
    example: `state.high '{"/srv/www": {"file": ["directory"]}}'`,
    outputter: 'highstate',
    resumable: true,
    params: { data: p.dict, test, queue, ...sessionParams },
    run: (context, args) =>
      running(context, args, {}, (session) =>
        runData(session, args.data, { sls: undefined, saltenv: undefined, start: undefined }),
      ),
  }),
  defineFunction({
    name: 'state.template',
    doc: 'Runs an SLS file that is on the minion.',
    example: 'state.template /root/setup.sls',
    outputter: 'highstate',
    resumable: true,
    params: { tem: p.text, queue, test: test.keywordOnly(), ...sessionParams },
    run(context, args) {
      const path = args.tem.endsWith('.sls') ? args.tem : `${args.tem}.sls`;
      return running(context, args, {}, (session) =>
        runText(session, decodeSource(readFileSync(path), path), path, path),
      );
    },
  }),
  defineFunction({
    name: 'state.template_str',
    doc: 'Runs the text of an SLS.',
    example: "state.template_str '/srv/www: file.directory'",
    outputter: 'highstate',
    resumable: true,
    params: { tem: p.value, queue, test: test.keywordOnly(), ...sessionParams },
    // The command line has already made a dict of a text that is one line of YAML.
    run: (context, args) =>
      running(context, args, {}, (session) =>
        args.tem instanceof Dict
          ? runData(session, args.tem, { sls: undefined, saltenv: undefined, start: undefined })
          : runText(session, str(args.tem), '<text>'),
      ),
  }),
];
