// The declarations of the built-in functions, for completion and help.
import * as z from 'zod/mini';
import { about } from '../../client/job-request.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { defaultOf } from '../../contract/describe.ts';
import { p } from '../../contract/params.ts';
import { repr } from '../../lang/repr.ts';
import { Dict } from '../../lang/values.ts';
import { createRegistry } from '../../runtime/registry.ts';
import { defineRoute, text } from './route.ts';

const functionSchema = z.object({
  name: z.string(),
  doc: z.string(),
  example: z.string(),
  has_dry_run: about('It runs states, and with `test=True` changes nothing.', z.boolean()),
  parameters: z.array(
    z.object({
      name: z.string(),
      kind: z.enum(['ordinary', 'keywordOnly', 'rest', 'keywords']),
      expects: z.string(),
      required: z.boolean(),
      default: about('As Python would write it.', z.nullable(z.string())),
    }),
  ),
});

function describe(
  name: string,
  { doc, example, params, resumable, outputter }: FunctionDeclaration,
): z.output<typeof functionSchema> {
  const usable = Object.entries(params).filter(
    ([, { read }]) => read !== p.unsupported.read && read !== p.notNeeded.read,
  );
  const runsStates = name.startsWith('state.') && (resumable === true || outputter === 'highstate');
  return {
    name,
    doc,
    example,
    has_dry_run: runsStates && 'test' in params && name !== 'state.test',
    parameters: usable.map(([own, param]) => ({
      name: own,
      kind: param.kind,
      expects: param.expects,
      required: !param.fallback && (param.kind === 'ordinary' || param.kind === 'keywordOnly'),
      default: defaultOf(param) === null ? null : repr(defaultOf(param)),
    })),
  };
}

export const functionRoutes = {
  listFunctions: defineRoute({
    method: 'GET',
    path: '/functions',
    summary: "The built-in modules, and the functions of one. A tree's own extensions are not among them.",
    input: z.strictObject({ module: z.optional(text) }),
    result: z.object({ modules: z.array(z.string()), functions: z.array(functionSchema) }),
    // One module at a time, since a master keeps what it has loaded.
    async answer({ input }) {
      const registry = createRegistry(new Dict());
      const declared = [...((await registry.module(input.module ?? ''))?.functions ?? [])];
      return {
        modules: registry.moduleNames(),
        functions: declared.map(([name, each]) => describe(name, each)).sort((a, b) => (a.name < b.name ? -1 : 1)),
      };
    },
  }),
};
