// Renders SLS files and those that they include into one set of declarations.
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { str } from '../../lang/repr.ts';
import type { Location } from '../../lang/source.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { deepCopy, Dict, dict, isNumber, type Value } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import { renderServed } from '../../render/pipeline.ts';
import { expandSls, findSls, listSls, resolveRelative } from '../../render/sls.ts';
import type { SlsReference } from '../../render/top.ts';
import { failureCodeOf, messageOf } from '../../system/failure.ts';
import { argumentOf, type Block, emptyHigh, type High, Problems } from './high.ts';
import { type Origin, parseSls } from './parse.ts';

const FIRST_AUTOMATIC_ORDER = 10_000;

export async function gatherSls(context: Context, references: readonly SlsReference[]): Promise<High> {
  const gatherer = new Gatherer(context);
  for (const reference of references) await gatherer.addMatching(reference);
  gatherer.problems.stopIfAny();
  return gatherer.high;
}

/** For states that come from outside the file roots. Only those from a file are numbered in written order. */
export async function gatherData(context: Context, data: Value, origin: Origin): Promise<High> {
  const gatherer = new Gatherer(context);
  await gatherer.addData(data, origin, '');
  gatherer.problems.stopIfAny();
  return gatherer.high;
}

class Gatherer {
  readonly high = emptyHigh();
  readonly problems = new Problems();
  readonly #seen = new Set<string>();
  #nextOrder = FIRST_AUTOMATIC_ORDER;

  /** As in Salt, what an SLS does to its `pillar` and `opts` is seen by later SLS, but not by functions or states. */
  readonly #variables: Dict;

  constructor(private readonly context: Context) {
    const pillar = deepCopy(context.pillar);
    const opts = new Dict([...context.opts, ...dict({ pillar, grains: context.grains })]);
    this.#variables = dict({ pillar, opts });
  }

  async addMatching(reference: SlsReference): Promise<void> {
    for (const name of await expandSls(this.context.files, reference.saltenv, reference.name)) {
      const key = `${reference.saltenv}:${name}`;
      if (this.#seen.has(key)) continue;
      this.#seen.add(key);
      await this.#addFile({ ...reference, name });
    }
  }

  async #addFile(reference: SlsReference): Promise<void> {
    const { name: sls, saltenv } = reference;
    const file = await findSls(this.context.files, saltenv, sls);
    if (!file) return this.#reportMissing(reference);
    let data: Value;
    try {
      const request = { file: file.path, saltenv, sls, variables: this.#variables };
      data = await renderServed({ ...this.context, saltenv }, file.served, request);
    } catch (error) {
      const code = failureCodeOf(error);
      if (code === 'master.unreachable') throw error;
      return this.problems.add(undefined, `The SLS '${saltenv}:${sls}' cannot be rendered: ${messageOf(error)}`, code);
    }
    await this.addData(data, { sls, saltenv, start: { file: file.path, line: 1 } }, file.path);
  }

  async #reportMissing({ name, saltenv, location }: SlsReference): Promise<void> {
    const { files } = this.context;
    const [names, environments] = [await listSls(files, saltenv), await files.environments()];
    const isUnknown = names.length === 0 && !environments.includes(saltenv);
    const hint = isUnknown
      ? ` There is no such environment.${didYouMean(saltenv, environments)}`
      : didYouMean(name, names);
    this.problems.add(location, `No SLS matches '${name}' in the environment '${saltenv}'.${hint}`);
  }

  async addData(data: Value, origin: Origin, path: string): Promise<void> {
    if (!(data instanceof Dict)) return this.problems.add(origin.start, 'an SLS must be a mapping of IDs');
    const blocks = parseSls(data, origin, this.high, this.problems);
    const includes = data.get('include');
    const location = locationOf(data, 'include') ?? origin.start;
    if (Array.isArray(includes)) {
      for (const [index, item] of includes.entries()) {
        await this.#include(
          item,
          origin.saltenv ?? this.context.saltenv,
          path,
          locationOf(includes, index) ?? location,
        );
      }
    } else if (includes !== undefined) this.problems.add(location, "'include' must be a list");
    // After the includes, whose states therefore come first.
    if (origin.start && setting(this.context.opts, 'state_auto_order')) for (const block of blocks) this.#number(block);
  }

  async #include(item: Value, ownSaltenv: string, path: string, location: Location | undefined): Promise<void> {
    const [saltenv, given] = item instanceof Dict && item.size === 1 ? [...item][0]! : [ownSaltenv, item];
    if (typeof given !== 'string' && !isNumber(given))
      return this.problems.add(location, "an include must be the name of an SLS, or 'ENVIRONMENT: NAME'");
    const name = resolveRelative(str(given), path);
    if (name === undefined)
      return this.problems.add(location, `the include '${str(given)}' leads above the top of the tree`);
    await this.addMatching({ name, saltenv: str(saltenv), location });
  }

  #number({ declarations }: Block): void {
    for (const declaration of declarations.values()) {
      if (argumentOf(declaration, 'order')) continue;
      const order = this.#nextOrder++;
      declaration.args.push({ name: 'order', value: order, location: declaration.location });
      declaration.written.push(dict({ order }));
    }
  }
}
