// Renders a Jinja template with what Salt gives it.
import { setting } from '../config/settings.ts';
import type { Context } from '../contract/context.ts';
import { callFunction } from '../contract/registry.ts';
import { ScopedFunction } from '../lang/jinja/evaluate.ts';
import { FILTERS, GLOBALS, TESTS } from '../lang/jinja/library.ts';
import { renderJinja } from '../lang/jinja/render.ts';
import type { Environment, Scope } from '../lang/jinja/scope.ts';
import { DEFAULT_SYNTAX, type Syntax } from '../lang/jinja/syntax.ts';
import { str } from '../lang/repr.ts';
import type { SourceText } from '../lang/source.ts';
import { didYouMean } from '../lang/suggest.ts';
import { andThen, Dict, isTruthy, type MaybePromise, type Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import { forFunctions, SaltFunctions } from './functions.ts';
import { TemplateLoader } from './loader.ts';
import { nested, slsVariables } from './variables.ts';

export interface TemplateRequest {
  readonly text: string;
  /** A path in the roots, or an absolute one. Errors name it, and `tpldir` and relative imports start from it. */
  readonly file: string;
  readonly saltenv: string;
  /** Set for an SLS file, and '' for a top file. As in Salt, other templates have no `sls` or `tpldir`. */
  readonly sls?: string | undefined;
  readonly variables?: Dict | undefined;
  /** Unlike variables, these are also visible in files that are imported without context. */
  readonly globals?: Readonly<Record<string, Value>> | undefined;
}

/** Their code is loaded when one is first used. */
const HOST_FILTER_NAMES = new Set([
  'dns_check',
  'file_hashsum',
  'get_uid',
  'http_query',
  'is_bin_file',
  'is_binary_file',
  'is_empty',
  'is_empty_file',
  'is_text_file',
  'json_query',
  'list_files',
  'which',
]);

interface HostEnvironment extends Environment {
  readonly context: Context;
}

const contextOf = ({ run }: Scope) => (run.environment as HostEnvironment).context;

export const ALL_FILTERS = new Map(FILTERS);
for (const name of HOST_FILTER_NAMES) {
  ALL_FILTERS.set(name, async (scope, args, kwargs) =>
    (await import('./host-filters.ts')).HOST_FILTERS.get(name)!(contextOf(scope), args, kwargs),
  );
}

class IfElse extends ScopedFunction {
  callIn(scope: Scope, args: Value[], kwargs: Dict): MaybePromise<Value> {
    return callFunction(contextOf(scope), 'match.ifelse', args, kwargs);
  }
}

const ALL_GLOBALS = new Map(GLOBALS).set('ifelse', new IfElse());

export function renderTemplate(context: Context, request: TemplateRequest): MaybePromise<SourceText> {
  const { text, file, saltenv } = request;
  const quiet = nested(forFunctions(context));
  const variables = variablesFor(quiet, request);
  const [sls, tpldir] = [variables.get('sls'), variables.get('tpldir')];
  const loader = new TemplateLoader(context.files, saltenv, typeof tpldir === 'string' ? tpldir : undefined);
  const environment: HostEnvironment = {
    context: quiet,
    syntax: syntaxOf(context, isTruthy(sls) ? 'jinja_sls_env' : 'jinja_env'),
    allowUndefined: setting(context.opts, 'allow_undefined'),
    filters: ALL_FILTERS,
    pendingFilters: HOST_FILTER_NAMES,
    tests: TESTS,
    globals: request.globals ? new Map([...ALL_GLOBALS, ...Object.entries(request.globals)]) : ALL_GLOBALS,
    variables,
    load: (name, importer) => loader.load(name, importer),
    onProfile: (label, seconds) => context.log.log('profile', `Rendering '${label}' took ${seconds.toFixed(6)} s`),
  };
  // Jinja drops the final newline of every template, and Salt puts it back on the outermost one.
  return andThen(renderJinja(text, file, environment), (output) =>
    text.endsWith('\n') ? { text: `${output.text}\n`, origin: (line) => output.origin(line) } : output,
  );
}

function variablesFor(context: Context, { file, saltenv, sls, variables: given }: TemplateRequest): Map<string, Value> {
  const { grains, pillar, opts } = context;
  const variables = new Map<string, Value>().set('salt', new SaltFunctions(context));
  variables.set('grains', grains).set('pillar', pillar).set('opts', opts).set('saltenv', saltenv);
  if (sls !== undefined) variables.set('sls', sls).set('proxy', new Dict());
  given?.forEach((value, name) => variables.set(str(name), value));
  const name = variables.get('sls');
  if (typeof name === 'string') for (const [key, value] of slsVariables(file, sls, name)) variables.set(key, value);
  return variables;
}

export function syntaxOf({ opts, log }: Pick<Context, 'opts' | 'log'>, name: 'jinja_env' | 'jinja_sls_env'): Syntax {
  const given = setting(opts, name);
  const [trims, strips] = [setting(opts, 'jinja_trim_blocks'), setting(opts, 'jinja_lstrip_blocks')];
  if (given.size === 0 && !trims && !strips) return DEFAULT_SYNTAX;
  const syntax: Record<string, string | boolean> = { ...DEFAULT_SYNTAX };
  for (const [key, value] of given) {
    const option = str(key).toLowerCase();
    if (!Object.hasOwn(syntax, option))
      log.warning(`${name} has no option '${option}'.${didYouMean(option, Object.keys(syntax))}`);
    else if (typeof syntax[option] === 'boolean') syntax[option] = isTruthy(value);
    else if (option.endsWith('_prefix') && !isTruthy(value)) syntax[option] = '';
    else if (typeof value === 'string' && value !== '') syntax[option] = value;
    else throw new BrineError('config.invalid', `${name}: '${option}' must be text`);
  }
  syntax.trim_blocks ||= trims;
  syntax.lstrip_blocks ||= strips;
  return syntax as Syntax;
}
