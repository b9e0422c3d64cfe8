// Pillar from the files under `pillar_roots`: SLS with their includes.
import { setting } from '../config/settings.ts';
import type { Context } from '../contract/context.ts';
import { str } from '../lang/repr.ts';
import { formatLocation, type Location } from '../lang/source.ts';
import { Dict, type Value } from '../lang/values.ts';
import { locationOf } from '../lang/yaml/locations.ts';
import { renderServed } from '../render/pipeline.ts';
import { expandSls, findSls, resolveRelative } from '../render/sls.ts';
import { type Assembly, PlainPillarError } from './assembly.ts';
import type { Selected } from './top.ts';

interface Include {
  readonly name: string;
  readonly location: Location;
  readonly key?: string | undefined;
  readonly defaults?: Dict | undefined;
}

const MAX_INCLUDE_DEPTH = 100;

function refuse(location: Location | undefined, reason: string): never {
  throw new PlainPillarError(location ? `${formatLocation(location)}: ${reason}` : reason);
}

export class PillarTree {
  /** Each file's own data. As in Salt, including a file a second time repeats that, but not its includes. */
  readonly #rendered = new Map<string, Dict>();

  constructor(
    private readonly context: Context,
    private readonly assembly: Assembly,
  ) {}

  async mergeInto(pillar: Dict, selected: readonly Selected[]): Promise<void> {
    for (const reference of selected) {
      for (const name of await expandSls(this.context.files, reference.saltenv, reference.name)) {
        this.assembly.merge(pillar, await this.#load({ ...reference, name }, undefined, []));
      }
    }
  }

  async #load(reference: Selected, variables: Dict | undefined, ancestors: readonly string[]): Promise<Dict> {
    const { name, saltenv, location, isOptional } = reference;
    const loaded = await this.assembly.attempt(`The pillar SLS '${name}'`, async () => {
      if (ancestors.length > MAX_INCLUDE_DEPTH)
        refuse(location, `includes are nested more than ${MAX_INCLUDE_DEPTH} deep`);
      const file = await findSls(this.context.files, saltenv, name);
      if (!file)
        return isOptional ? undefined : refuse(location, `there is no such SLS in the environment '${saltenv}'`);
      const own = await renderServed({ ...this.context, saltenv }, file.served, {
        file: file.path,
        saltenv,
        sls: name,
        variables,
      });
      const start = { file: file.path, line: 1 };
      if (!(own instanceof Dict)) refuse(start, 'a pillar SLS must be a mapping');
      const includes = own.has('include') ? readIncludes(own.get('include')!, locationOf(own, 'include') ?? start) : [];
      own.delete('include');
      this.#rendered.set(`${saltenv}:${name}`, own);
      if (includes.length === 0) return own;

      const parts: Dict[] = [];
      for (const include of includes) {
        for (const included of await this.#resolve(include, saltenv, file.path)) {
          const isRepeat = !(include.defaults || include.key) || included === name || ancestors.includes(included);
          const data =
            (isRepeat ? this.#rendered.get(`${saltenv}:${included}`) : undefined) ??
            (await this.#load({ name: included, saltenv, location: include.location }, include.defaults ?? variables, [
              ...ancestors,
              name,
            ]));
          if (data.size > 0)
            parts.push((include.key?.split(':') ?? []).reduceRight((inner, key) => new Dict([[key, inner]]), data));
        }
      }
      const ordered = setting(this.context.opts, 'pillar_includes_override_sls') ? [own, ...parts] : [...parts, own];
      return ordered.reduce((merged, part) => this.assembly.merge(merged, part), new Dict());
    });
    return loaded ?? new Dict();
  }

  /** A relative name that is not found beside the file is looked for at the top, where Salt also finds it. */
  async #resolve({ name }: Include, saltenv: string, path: string): Promise<string[]> {
    const { files } = this.context;
    const dotted = name.replaceAll('/', '.');
    const fromTop = dotted.replace(/^\.+/, '');
    const names = await expandSls(files, saltenv, resolveRelative(dotted, path) ?? fromTop);
    if (fromTop === dotted || (await findSls(files, saltenv, names[0]!))) return names;
    const fallback = await expandSls(files, saltenv, fromTop);
    return (await findSls(files, saltenv, fallback[0]!)) ? fallback : names;
  }
}

export function readIncludes(list: Value, listLocation: Location): Include[] {
  if (!Array.isArray(list)) refuse(listLocation, "'include' must be a list");
  return list.map((item, index) => {
    const location = locationOf(list, index) ?? listLocation;
    if (!(item instanceof Dict)) return { name: str(item), location };
    const [name, options] = [...item][0] ?? [];
    if (name === undefined || item.size > 1 || !(options instanceof Dict)) {
      refuse(location, "an include is a name, or a name with 'defaults' and 'key' indented under it");
    }
    const [key, defaults] = [options.get('key') ?? '', options.get('defaults') ?? new Dict()];
    if (!(defaults instanceof Dict)) refuse(location, "'defaults' must be a mapping");
    return {
      name: str(name),
      location,
      key: str(key) || undefined,
      defaults: options.has('defaults') ? defaults : undefined,
    };
  });
}
