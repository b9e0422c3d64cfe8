// Reads the declarations of one rendered SLS, and reports what is malformed in them.
import { str } from '../../lang/repr.ts';
import type { Location } from '../../lang/source.ts';
import { Dict, typeName, type Value } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import { at, type Block, type Declaration, type High, type Problems } from './high.ts';

export interface Origin {
  readonly sls: string | undefined;
  readonly saltenv: string | undefined;
  /** Stands in where a renderer gives no lines. */
  readonly start: Location | undefined;
}

/** Adds everything but `include` to `high`, and returns the blocks that it added. */
export function parseSls(data: Dict, origin: Origin, high: High, problems: Problems): Block[] {
  const added: Block[] = [];
  for (const [key, body] of data) {
    const location = locationOf(data, key) ?? origin.start;
    if (key === 'extend' || key === '__extend__') {
      for (const extensions of key === '__extend__' && Array.isArray(body) ? body : [body]) {
        if (extensions instanceof Dict)
          high.extensions.push(
            ...[...extensions.keys()].flatMap((id) => parseBlock(extensions, id, origin, problems) ?? []),
          );
        else problems.add(location, "'extend' must be a mapping of IDs");
      }
    } else if (key === 'exclude' || key === '__exclude__') {
      if (Array.isArray(body) && body.every(isExclusion)) high.exclusions.push(...body);
      else problems.add(location, "'exclude' must be a list of 'sls: NAME' and 'id: ID'");
    } else if (key !== 'include' && !isInternal(key)) {
      const block = parseBlock(data, key, origin, problems);
      const other = block && high.blocks.get(block.id);
      if (other) {
        const place = other.location ? ` at ${other.location.file}:${other.location.line}` : '';
        problems.add(
          location,
          `conflicting ID '${other.id}': the SLS '${other.saltenv}:${other.sls}' declares it too${place}`,
        );
      } else if (block) {
        high.blocks.set(block.id, block);
        added.push(block);
      }
    }
  }
  return added;
}

export function isExclusion(item: Value): boolean {
  return typeof item === 'string' || (item instanceof Dict && item.size === 1 && (item.has('sls') || item.has('id')));
}

function isInternal(key: Value): boolean {
  return typeof key === 'string' && key.startsWith('__');
}

function parseBlock(container: Dict, id: Value, origin: Origin, problems: Problems): Block | undefined {
  const location = locationOf(container, id) ?? origin.start;
  const given = container.get(id);
  const body = typeof given === 'string' && /^\w+\.\w+$/.test(given) ? new Dict([[given, []]]) : given;
  if (typeof id !== 'string')
    return void problems.add(location, `the ID ${str(id)} is a ${typeName(id)}; put it in quotes`);
  if (!(body instanceof Dict))
    return void problems.add(location, `the ID '${id}' must have a state such as 'file.managed' under it`);
  const internal = (key: string) => (body.has(key) ? str(body.get(key)!) : undefined);
  const block: Block = {
    id,
    sls: internal('__sls__') ?? origin.sls,
    saltenv: internal('__env__') ?? origin.saltenv,
    location,
    declarations: new Map(),
  };
  const keys = [...body.keys()].filter((key) => !isInternal(key));
  // Salt numbers the modules that are written without a function first.
  for (const key of keys.sort((a, b) => Number(str(a).includes('.')) - Number(str(b).includes('.')))) {
    const declaration = parseDeclaration(id, str(key), body.get(key)!, locationOf(body, key) ?? location, problems);
    if (!declaration) continue;
    if (!block.declarations.has(declaration.module)) block.declarations.set(declaration.module, declaration);
    else
      problems.add(
        declaration.location,
        `the ID '${id}' has two '${declaration.module}' states; give each an ID of its own`,
      );
  }
  return block;
}

function parseDeclaration(
  id: string,
  key: string,
  items: Value,
  location: Location | undefined,
  problems: Problems,
): Declaration | undefined {
  if (items === null)
    return void problems.add(
      location,
      `'${key}:' of the ID '${id}' has no arguments; drop the colon, or write '${key}: []'`,
    );
  if (!Array.isArray(items))
    return void problems.add(
      location,
      `the arguments of '${key}' in the ID '${id}' must be a list, each starting with '- '`,
    );
  const [module = '', ...rest] = key.split('.');
  const fun = rest.length > 0 ? rest.join('.') : undefined;
  const declaration: Declaration = {
    module,
    location,
    fun,
    args: [],
    written: fun === undefined ? [...items] : [...items, fun],
    warnings: [],
  };
  items.forEach((item, index) => {
    const place = locationOf(items, index) ?? location;
    if (item instanceof Dict) {
      for (const [name, value] of item)
        declaration.args.push({ name: str(name), value, location: locationOf(item, name) ?? place });
    } else if (typeof item !== 'string') {
      if (item !== null)
        declaration.warnings.push(at(place, `this ${typeName(item)} is not of the form 'name: value', and is ignored`));
    } else if (declaration.fun === undefined && !/\s/.test(item.trim())) {
      declaration.fun = item;
    } else {
      // Only the first word is shown, since the rest may be a secret.
      const word = /^[\w.-]*/.exec(item.trim())![0];
      problems.add(
        place,
        `'${word}' in the ID '${id}' is read as ${declaration.fun ? 'a second' : 'a'} function; is ': ' missing after an argument's name?`,
      );
    }
  });
  return declaration;
}
