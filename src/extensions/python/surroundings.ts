// A module's own `os.environ` and umask hold for what it calls, as they would in one process.
import type { Context } from '../../contract/context.ts';
import { str } from '../../lang/repr.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { field } from './wire.ts';

type Environment = Context['environment'];

/** `own` is what `own_surroundings` of python/_brine/scope.py gives. */
export function inSurroundings<T>(given: Environment, own: Value, work: (environment: Environment) => Promise<T>) {
  const [variables, umask] = [field(own, 'environment'), field(own, 'umask')];
  const run = () =>
    variables instanceof Dict && variables.size > 0 ? withVariables(given, variables, work) : work(given);
  return typeof umask === 'number' ? withUmask(umask, run) : run();
}

async function withVariables<T>(given: Environment, variables: Dict, work: (environment: Environment) => Promise<T>) {
  const before = { ...given };
  for (const [name, value] of variables) put(before, str(name), value === null ? undefined : str(value));
  const environment = { ...before };
  try {
    return await work(environment);
  } finally {
    // What `environ.setenv` does lasts for the job.
    for (const name of Object.keys({ ...before, ...environment }))
      if (environment[name] !== before[name]) put(given, name, environment[name]);
  }
}

function put(environment: Environment, name: string, value: string | undefined): void {
  if (value === undefined) delete environment[name];
  else environment[name] = value;
}

/** The umask belongs to the whole process, and the calls of parallel states may end in any order. */
const masks = { original: 0, active: new Set<{ umask: number }>() };

async function withUmask<T>(umask: number, work: () => Promise<T>): Promise<T> {
  const [entry, previous] = [{ umask }, process.umask(umask)];
  if (masks.active.size === 0) masks.original = previous;
  masks.active.add(entry);
  try {
    return await work();
  } finally {
    masks.active.delete(entry);
    process.umask([...masks.active].at(-1)?.umask ?? masks.original);
  }
}
