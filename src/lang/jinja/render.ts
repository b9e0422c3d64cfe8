// Renders a template, and turns whatever goes wrong into one error that names the place.
import { formatLocation, type Location, SourceError, type SourceText } from '../source.ts';
import { andThen, type MaybePromise, PyError } from '../values.ts';
import { describe } from './evaluate.ts';
import { runTemplate } from './execute.ts';
import { parseTemplate } from './parse.ts';
import { type Environment, Run } from './scope.ts';

const TRAIL_SHOWN = 4;
/** Errors whose message is whole without the name of the filter or function that met them. */
const SELF_CONTAINED = new Set(['UndefinedError', 'NameError', 'TemplateError']);

export function renderJinja(source: string, file: string, environment: Environment): MaybePromise<SourceText> {
  const run = new Run(environment, file);
  const fail = (error: unknown): never => {
    throw located(error, run);
  };
  try {
    const output = andThen(
      runTemplate(run, parseTemplate(source, file, environment.syntax), undefined),
      (module) => module.output,
    );
    return output instanceof Promise ? output.catch(fail) : output;
  } catch (error) {
    return fail(error);
  }
}

function located(error: unknown, { at, trail }: Run): SourceError {
  if (error instanceof SourceError) {
    if (error.location.file === at.file) return error;
    return new SourceError(error.language, error.reason + trailText([...trail, at]), error.location, { cause: error });
  }
  return new SourceError(
    'jinja',
    reasonFor(error, at) + trailText(trail),
    { file: at.file, line: at.line },
    { cause: error },
  );
}

function reasonFor(error: unknown, at: Run['at']): string {
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof RangeError && message.includes('call stack'))
    return 'the template or its data is nested too deeply (see docs/limits.md)';
  if (!('args' in at) || (error instanceof PyError && SELF_CONTAINED.has(error.kind))) return message;
  return `${at.type === 'call' ? `${describe(at.callee)}()` : `${at.type} '${at.name}'`}: ${message}`;
}

function trailText(trail: readonly Location[]): string {
  const places = [...new Set(trail.map(formatLocation).reverse())];
  if (places.length > TRAIL_SHOWN) places.splice(TRAIL_SHOWN - 1, places.length - TRAIL_SHOWN, '...');
  return places.length === 0 ? '' : ` (reached from ${places.join(', ')})`;
}
