// Picks a state's own arguments out of its low data, and warns of those that nothing will read.
import { bindArguments, declares, takesKeywords } from '../../contract/bind.ts';
import type { Context } from '../../contract/context.ts';
import type { StateDeclaration } from '../../contract/declare.ts';
import type { Args, Params } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { deepCopy, Dict, isTruthy } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { at } from '../compile/high.ts';
import type { LowState } from '../compile/low.ts';
import { COMMAND_OPTIONS, GENERAL_ARGUMENTS } from '../keywords.ts';
import { fillSlots, hasSlots } from './slots.ts';

export const BOOKKEEPING = /^(__|state$|fun$|name_order$)/;
/** Salt's engine acts on these. */
export const UNSUPPORTED = ['provider', 'beacon'];

export async function bindState(
  context: Context,
  declaration: StateDeclaration,
  state: LowState,
  warnings: string[],
): Promise<Args<Params>> {
  const { low, locations } = state;
  const kwargs = new Dict();
  const undeclared: string[] = [];
  for (const [key, value] of low) {
    const name = str(key);
    if (!declares(declaration, name)) {
      if (GENERAL_ARGUMENTS.has(name) || BOOKKEEPING.test(name)) continue;
      if (UNSUPPORTED.includes(name) && isTruthy(value))
        throw new BrineError('unsupported', at(locations.get(name), `the argument '${name}' is not supported`));
      undeclared.push(name);
    }
    // A copy, since YAML aliases, `names` and retries share one value.
    kwargs.set(
      name,
      deepCopy(
        hasSlots(value)
          ? await fillSlots(context, value, (text) => warnings.push(at(locations.get(name), text)))
          : value,
      ),
    );
  }

  let args: Args<Params>;
  try {
    args = bindArguments(declaration, [], kwargs, () => {});
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    // A missing argument is most often one of these, misspelt.
    if (!takesKeywords(declaration)) warnOfUnknown(declaration, state, undeclared, warnings);
    const name = /'(\w+)'/.exec(error.message)?.[1] ?? '';
    throw new BrineError(error.code, at(locations.get(name) ?? state.location, error.message));
  }
  if (!takesKeywords(declaration) || declaration.usesKeywords?.(args) === false)
    warnOfUnknown(declaration, state, undeclared, warnings);
  return args;
}

function warnOfUnknown(
  declaration: StateDeclaration,
  { low, locations }: LowState,
  names: readonly string[],
  warnings: string[],
): void {
  const hasCommands = low.has('onlyif') || low.has('unless');
  for (const name of names) {
    if (hasCommands && COMMAND_OPTIONS.includes(name)) continue;
    const known = [
      ...Object.keys(declaration.params).filter((each) => declares(declaration, each)),
      ...GENERAL_ARGUMENTS,
    ];
    warnings.push(
      at(
        locations.get(name),
        `${declaration.name} has no argument '${name}', so it is ignored.${didYouMean(name, known)}`,
      ),
    );
  }
}
