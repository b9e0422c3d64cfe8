import { RootFiles } from '../../src/files/roots.ts';
import { joinArguments } from '../../src/lang/arguments.ts';
import { execute } from '../../src/runtime/execute.ts';
import { testContext, toPlain, toValue, writeFiles } from '../helpers/context.ts';

/** A minion's context on a tree of these files, with its extensions synced. `@/` in them is the scratch folder. */
export async function synced(tree, options = {}) {
  const host = { refreshGrains: async () => {}, refreshPillar: async () => {} };
  const made = testContext({ host, ...options });
  const write = async (files) => {
    const placed = Object.entries(files).map(([path, text]) => [
      `salt/${path}`,
      text.replaceAll('@/', `${made.root}/`),
    ]);
    writeFiles(made.root, Object.fromEntries(placed));
    return call('saltutil.sync_all');
  };
  const call = async (fun, args = [], kwargs = {}) => {
    const files = new RootFiles(new Map([['base', [`${made.root}/salt`]]]));
    const arg = joinArguments(toValue(args), toValue(kwargs));
    const { value, failure, retcode } = await execute({ ...made.context, files }, { fun, arg });
    return { value: toPlain(value), code: failure?.code, retcode };
  };
  /** The results by ID. */
  const apply = async (kwargs = {}) => {
    const { value } = await call('state.apply', ['s'], kwargs);
    return Array.isArray(value) ? value : Object.fromEntries(Object.values(value).map((each) => [each.__id__, each]));
  };
  await write(tree);
  return { ...made, call, apply, write };
}
