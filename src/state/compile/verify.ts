// The checks on declarations that have to wait until `extend` has been applied.
import { Dict } from '../../lang/values.ts';
import { GENERAL_ARGUMENTS } from '../keywords.ts';
import { declarationsOf, type High, type Problems } from './high.ts';
import { readReferences } from './references.ts';

export function verifyHigh(high: High, problems: Problems): void {
  for (const [{ id }, { module, fun, args, location }] of declarationsOf(high)) {
    if (fun === undefined) {
      const hint = GENERAL_ARGUMENTS.has(module) ? `; indent '- ${module}:' among the arguments of a state` : '';
      problems.add(location, `'${module}' in the ID '${id}' has no function${hint}`);
    }
    for (const argument of args) {
      if (['require', 'watch', 'prereq', 'onchanges'].includes(argument.name))
        readReferences(argument, id, problems, []);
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

function hasOwnArguments(entry: Dict): boolean {
  const [args] = entry.values();
  return entry.size === 1 && Array.isArray(args) && args.every((item) => item instanceof Dict);
}
