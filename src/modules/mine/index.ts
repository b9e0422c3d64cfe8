// The mine of a masterless minion, which holds only what that minion has sent to it.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, quietly } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict } from '../../lang/values.ts';
import { dumpYaml } from '../../lang/yaml/dump.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { compileTarget } from '../../target/match.ts';

function minePath({ opts, folders }: Context): string {
  if (opts.get('file_client') !== 'local')
    throw new BrineError('unsupported', 'the mine is supported only without a master');
  return join(folders.data, 'mine.yaml');
}

function readMine(context: Context): Dict {
  const path = minePath(context);
  const stored = existsSync(path) ? loadYaml(plainSource(readFileSync(path, 'utf8'), path)) : null;
  return stored instanceof Dict ? stored : new Dict();
}

function changeMine(context: Context, change: (mine: Dict) => void): true {
  const mine = readMine(context);
  change(mine);
  mkdirSync(context.folders.data, { recursive: true, mode: 0o700 });
  writeAtomically(minePath(context), dumpYaml(mine, { sortKeys: false }), { mode: 0o600 });
  return true;
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'mine.get',
    doc: 'What the targeted minions have sent under a name, by minion; for several names, by name first.',
    example: `mine.get '*' network.ip_addrs`,
    params: { tgt: p.value, fun: p.value, tgt_type: p.text.default('glob'), exclude_minion: p.bool.default(false) },
    run(context, { tgt, fun, tgt_type, exclude_minion }) {
      const mine = readMine(context);
      if (mine.size === 0 || exclude_minion || !compileTarget(tgt, tgt_type).matches(context)) return new Dict();
      const names = Array.isArray(fun) ? fun : typeof fun === 'string' ? fun.split(',') : [];
      const found = names
        .filter((name) => mine.has(name))
        .map((name) => [name, new Dict([[context.id, mine.get(name)!]])] as const);
      return Array.isArray(fun) || names.length > 1 ? new Dict(found) : (found[0]?.[1] ?? new Dict());
    },
  }),
  defineFunction({
    name: 'mine.send',
    doc: "Keeps a function's result in the mine, under its own name or, with mine_function, under another.",
    example: 'mine.send network.ip_addrs eth0',
    params: {
      name: p.text,
      args: p.rest,
      mine_function: p.text.optional(),
      allow_tgt: p.notNeeded,
      allow_tgt_type: p.notNeeded,
      kwargs: p.keywords,
    },
    async run(context, { name, args, mine_function, kwargs }) {
      minePath(context);
      const result = await callFunction(quietly(context), mine_function ?? name, args, kwargs);
      return changeMine(context, (mine) => mine.set(name, result));
    },
  }),
  defineFunction({
    name: 'mine.delete',
    doc: 'Takes one name out of the mine.',
    example: 'mine.delete network.ip_addrs',
    params: { fun: p.text },
    run: (context, { fun }) => changeMine(context, (mine) => mine.delete(fun)),
  }),
  defineFunction({
    name: 'mine.flush',
    doc: 'Empties the mine.',
    example: 'mine.flush',
    params: {},
    run: (context) => changeMine(context, (mine) => mine.clear()),
  }),
];
