// What this minion can do, from the declarations.
import { defineFunction, type Module } from '../../contract/declare.ts';
import { defaultOf, describe, type Documented, selectNames } from '../../contract/describe.ts';
import { p } from '../../contract/params.ts';
import type { Registry } from '../../contract/registry.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';

type Kind = 'functions' | 'states';

async function tabulate(
  registry: Registry,
  kind: Kind,
  patterns: readonly string[],
  show: (declared: Documented) => Value,
): Promise<Dict> {
  const table = new Dict();
  for (const name of selectNames(await registry.names(kind), patterns)) {
    const declared = await (kind === 'functions' ? registry.findFunction(name) : registry.findState(name));
    if (declared) table.set(name, show(declared));
  }
  return table;
}

export function documentFunctions(registry: Registry, patterns: readonly string[]): Promise<Dict> {
  return tabulate(registry, 'functions', patterns, (declared) => describe(declared, "brine '*' "));
}

function argspec({ params }: Documented): Dict {
  const all = Object.entries(params);
  const named = all.filter(([, { kind }]) => kind === 'ordinary');
  const defaults = named
    .slice(named.findLastIndex(([, param]) => !param.fallback) + 1)
    .map(([, param]) => defaultOf(param));
  const has = (...kinds: string[]) => all.some(([, { kind }]) => kinds.includes(kind)) || null;
  return dict({
    args: named.length ? named.map(([name]) => name) : null,
    defaults: defaults.length ? defaults : null,
    varargs: has('rest'),
    kwargs: has('keywords', 'keywordOnly'),
  });
}

// None is read-only, although they change nothing: each loads every module, which the daemon would then keep.
function listing(
  name: string,
  doc: string,
  example: string,
  list: (registry: Registry, patterns: string[]) => Promise<Value>,
) {
  return defineFunction({
    name: `sys.${name}`,
    doc,
    example: `sys.${name} ${example}`,
    params: { names: p.rest, module: p.text.optional().keywordOnly() },
    run: ({ registry }, { names, module }) => list(registry, [...names.map(str), module ?? ''].filter(Boolean)),
  });
}

const namesOf = (kind: Kind) => async (registry: Registry, patterns: string[]) =>
  selectNames(await registry.names(kind), patterns);

const modulesOf = (kind: Kind) => async (registry: Registry, patterns: string[]) => {
  const modules = new Set((await registry.names(kind)).map((name) => name.split('.', 1)[0]!));
  return [...modules].filter((name) => patterns.length === 0 || patterns.some((pattern) => fnmatch(name, pattern)));
};

export const functions: Module['functions'] = [
  listing('doc', 'Show the documentation of functions.', 'cmd.run', documentFunctions),
  listing('state_doc', 'Show the documentation of states.', 'file.managed', (registry, patterns) =>
    tabulate(registry, 'states', patterns, (declared) => describe(declared, '')),
  ),
  listing('argspec', 'Show the arguments of functions.', 'cmd.run', (registry, patterns) =>
    tabulate(registry, 'functions', patterns, argspec),
  ),
  listing('state_argspec', 'Show the arguments of states.', 'file', (registry, patterns) =>
    tabulate(registry, 'states', patterns, argspec),
  ),
  listing('list_functions', 'List functions.', 'file', namesOf('functions')),
  listing('list_state_functions', 'List states.', 'file', namesOf('states')),
  listing('list_modules', 'List the modules that have functions.', "'s*'", modulesOf('functions')),
  listing('list_state_modules', 'List the modules that have states.', "'f*'", modulesOf('states')),
  listing('list_renderers', 'List renderers.', "'j*'", async (_, patterns) =>
    selectNames((await import('../../render/pipeline.ts')).RENDERERS.toSorted(), patterns),
  ),
  defineFunction({
    name: 'sys.reload_modules',
    doc: 'Load extensions again within this job. Each new job does so anyway.',
    example: 'sys.reload_modules',
    params: {},
    readOnly: true,
    run({ registry }) {
      registry.extensions?.reload();
      return true;
    },
  }),
];

export const notes = [
  'The functions about runners and returners, `renderer_doc` and `state_schema` are not supported.',
  "`sys.state_argspec` lists a state's arguments in another order than Salt does.",
];
