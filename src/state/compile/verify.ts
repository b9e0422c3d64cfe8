// The checks on declarations that have to wait until `extend` has been applied.
import { Dict } from '../../lang/values.ts';
import { faultInCodes } from '../../system/failure-choice.ts';
import { GENERAL_ARGUMENTS } from '../keywords.ts';
import { type Argument, at, type Block, declarationsOf, type High, type Problems } from './high.ts';
import { readReferences } from './references.ts';

/** Salt still runs a state that has these beside it instead of under it, and real trees do. */
const TOLERATED_STRAYS = ['require', 'watch'];

function dropStrayRequisites({ declarations }: Block): void {
  for (const name of TOLERATED_STRAYS) {
    const stray = declarations.get(name);
    if (!stray || stray.fun !== undefined) continue;
    declarations.delete(name);
    const warning = at(stray.location, `'${name}' is ignored here; indent '- ${name}:' among the arguments of a state`);
    for (const { warnings } of declarations.values()) warnings.push(warning);
  }
}

export function verifyHigh(high: High, problems: Problems): void {
  high.blocks.forEach(dropStrayRequisites);
  for (const [{ id }, { module, fun, args, location }] of declarationsOf(high)) {
    if (fun === undefined) {
      const hint = GENERAL_ARGUMENTS.has(module) ? `; indent '- ${module}:' among the arguments of a state` : '';
      problems.add(location, `'${module}' in the ID '${id}' has no function${hint}`);
    }
    for (const argument of args) {
      if (['require', 'watch', 'prereq', 'onchanges'].includes(argument.name))
        readReferences(argument, id, problems, []);
      checkCodes(argument, id, problems);
      if (argument.name !== 'names') continue;
      if (!Array.isArray(argument.value)) problems.add(argument.location, `'names' of the ID '${id}' must be a list`);
      else if (argument.value.some((entry) => entry instanceof Dict && !hasOwnArguments(entry))) {
        problems.add(
          argument.location,
          `a name in 'names' of the ID '${id}' that ends with a colon must have a list of arguments under it`,
        );
      }
    }
  }
}

function checkCodes({ name, value, location }: Argument, id: string, problems: Problems): void {
  const isRetry = name === 'retry' && value instanceof Dict;
  const codes = isRetry ? value.get('codes') : name === 'onfail_codes' ? value : undefined;
  const fault = codes === undefined ? undefined : faultInCodes(codes);
  if (fault) problems.add(location, `'${name}' of the ID '${id}' ${fault}`);
}

function hasOwnArguments(entry: Dict): boolean {
  const [args] = entry.values();
  return entry.size === 1 && Array.isArray(args) && args.every((item) => item instanceof Dict);
}
