// Keeps a password or a token among a runner's arguments from those who read events and jobs.
import { joinArguments, splitArguments } from '../../lang/arguments.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { decodeDict, encodeValue } from '../../link/codec.ts';
import type { JobSpec } from '../../link/job.ts';

const SECRET_NAMES = new Set<Value>(['password', 'token']);

function takeSecrets(arg: Value[]): { shown: Value[]; secrets: Dict } {
  const { args, kwargs } = splitArguments(arg);
  const secrets = new Dict([...kwargs].filter(([name]) => SECRET_NAMES.has(name)));
  for (const name of secrets.keys()) kwargs.set(name, 'VALUE_WITHHELD');
  return { shown: secrets.size > 0 ? joinArguments(args, kwargs) : arg, secrets };
}

export const withoutSecrets = (arg: Value[]) => takeSecrets(arg).shown;

/** A job for a master, as it is stored. The function may need them, as `http.query` does, so they go in the payload. */
export function concealSecrets(spec: JobSpec): JobSpec {
  const { shown, secrets } = takeSecrets(revealSecrets(spec).arg);
  return { ...spec, arg: shown, payload: secrets.size > 0 ? encodeValue(secrets) : undefined };
}

/** A stored job for a master, as it is run. */
export function revealSecrets(spec: JobSpec): JobSpec {
  if (!spec.payload) return spec;
  const { args, kwargs } = splitArguments(spec.arg);
  return { ...spec, arg: joinArguments(args, new Dict([...kwargs, ...decodeDict(spec.payload)])), payload: undefined };
}
