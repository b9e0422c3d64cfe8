// Loads a JavaScript or TypeScript file, and makes Brine's declarations of its own.
import type { Context } from '../../contract/context.ts';
import { failed, type Outcome, type Plan, type StateDeclaration } from '../../contract/declare.ts';
import type { ExtensionKind } from '../../contract/extensions.ts';
import { type Args, p, Param, type Params } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { type ExtensionFile, shownPath } from '../folders.ts';
import { Declined, knownCode, type Limit, type Unit } from '../unit.ts';
import { compileWithImports } from './compile.ts';
import { fromData, toData } from './data.ts';
import type { Described, Description, ParamShape, Work } from './messages.ts';
import { Thread } from './thread.ts';

const DECLARED_AS: Partial<Record<ExtensionKind, 'functions' | 'states'>> = {
  modules: 'functions',
  runners: 'functions',
  states: 'states',
};

export async function loadJavaScript(loading: Context, file: ExtensionFile, closing: AbortSignal): Promise<Unit> {
  const thread = new Thread({ entry: file.path, files: compileWithImports(loading, file.path) });
  if (closing.aborted) thread.retire();
  else closing.addEventListener('abort', () => thread.retire());
  const own = (await thread.request(loading, { what: 'describe' }, 'extension_load_timeout')) as Description;
  const wanted = DECLARED_AS[file.kind];
  if (wanted && own[wanted].length === 0) {
    thread.retire();
    throw new Declined(`${shownPath(loading, file.path)}: it has no 'export const ${wanted}' with a declaration in it`);
  }

  const lineOf = (word: string) => file.text.split('\n').findIndex((line) => line.includes(word)) + 1 || 1;
  const placeOf = (word: string) => `${shownPath(loading, file.path)}:${lineOf(word)}`;
  const perform = async (context: Context, name: string, work: Work, limit: Limit = 'extension_timeout') => {
    // Reading one has the grains that wait for DNS worked out.
    if (/\b(fqdn|domain\b)/.test(file.text)) context.grains.get('fqdn');
    const returned = await thread.request(context, work, limit, lineOf(name));
    try {
      return fromData(returned);
    } catch {
      throw new BrineError('extension.failed', `${placeOf(name)}: what it returned is not plain data`);
    }
  };
  const declared = ({ name, doc, example, params }: Described) => {
    if (!name.startsWith(`${file.stem}.`))
      throw new BrineError('extension.failed', `${placeOf(name)}: the name '${name}' must start with '${file.stem}.'`);
    const own = Object.entries(params).map(([key, shape]) => [key, paramOf(shape)] as const);
    return { name: name.slice(file.stem.length + 1), doc, example, params: Object.fromEntries(own) };
  };
  const declareState = (each: Described): StateDeclaration => {
    const { name } = each;
    const observe = (what: 'plan' | 'react') => async (context: Context, args: Args<Params>) => {
      const observed = await perform(context, name, { what, name, input: argumentsOf(args) });
      const plan = observed instanceof Dict && observed.get('plan');
      if (typeof plan !== 'number') return outcomeOf(observed, placeOf(name));
      const apply = async () => outcomeOf(await perform(context, name, { what: 'apply', plan }), placeOf(name));
      return { ...wordsOf(observed as Dict), apply } satisfies Plan;
    };
    const react = each.hasReaction && { react: observe('react') };
    return { ...declared(each), unsafeToRepeat: each.unsafeToRepeat, plan: observe('plan'), ...react };
  };
  const hook = (name: string, limit: Limit = 'extension_load_timeout') =>
    own.exported.includes(name)
      ? (context: Context, input: Value = null) =>
          perform(context, name, { what: 'hook', name, input: toData(input) }, limit)
      : undefined;
  const grains = hook('grains');
  return {
    names: [file.stem],
    functions: (file.kind === 'states' ? [] : own.functions).map((each) => ({
      ...declared(each),
      run: (context, args) => perform(context, each.name, { what: 'run', name: each.name, input: argumentsOf(args) }),
    })),
    states: file.kind === 'states' ? own.states.map(declareState) : [],
    hooks: {
      grains: grains && [grains],
      pillar: hook('pillar', 'extension_timeout'),
      beacon: hook('beacon'),
      returner: hook('returner'),
      eventReturner: hook('eventReturner'),
    },
  };
}

function paramOf({ type, choices = [], fallback, isKeywordOnly }: ParamShape): Param<unknown> {
  const plain = p[type as keyof typeof p];
  let param: Param<unknown> = plain instanceof Param ? plain : p.oneOf(...choices);
  if (fallback) param = fallback.value === undefined ? param.optional() : param.default(fromData(fallback.value));
  return isKeywordOnly ? param.keywordOnly() : param;
}

function argumentsOf(args: Args<Params>) {
  return toData(new Dict(Object.entries(args as Record<string, Value>).filter(([, value]) => value !== undefined)));
}

function wordsOf(returned: Dict): Pick<Outcome, 'comment' | 'changes'> {
  const changes = returned.get('changes');
  return { comment: str(returned.get('comment') ?? ''), changes: changes instanceof Dict ? changes : new Dict() };
}

function outcomeOf(returned: Value, place: string): Outcome {
  if (!(returned instanceof Dict) || typeof returned.get('result') !== 'boolean')
    return failed('extension.failed', `${place}: a state must return an outcome or a plan`);
  const { comment, changes } = wordsOf(returned);
  if (returned.get('result')) return { result: true, comment, changes };
  return failed(knownCode(returned.get('code'), 'state.failed'), comment, changes);
}
