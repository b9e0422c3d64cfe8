// Changes to a minion's schedule or beacons, which the functions and the states of both share.
import type { Context } from '../../contract/context.ts';
import { brief } from '../../contract/brief.ts';
import {
  defineState,
  failed,
  type FunctionDeclaration,
  type Outcome,
  type Plan,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, isTruthy, type Value } from '../../lang/values.ts';
import { dumpYaml } from '../../lang/yaml/dump.ts';
import { ALL, LocalEntries } from '../../schedule/local-entries.ts';
import type { EntryKind } from '../../schedule/local-file.ts';
import { messageOf } from '../../system/failure.ts';

const NOUNS = { schedule: 'scheduled job', beacons: 'beacon' };
export const common = {
  test: p.bool.default(false).keywordOnly(),
  persist: p.notNeeded.keywordOnly(),
  offline: p.notNeeded.keywordOnly(),
};

export function isEnabled(entry: Value): boolean {
  return asList(entry).every((item) => !(item instanceof Dict) || isTruthy(item.get('enabled') ?? true));
}

export class Editor {
  readonly entries: LocalEntries;
  readonly #noun: string;

  constructor(kind: EntryKind, context: Context) {
    this.entries = new LocalEntries(kind, context);
    this.#noun = NOUNS[kind];
  }

  get(name: string): Value | undefined {
    return name === ALL ? undefined : this.entries.all().get(name);
  }

  names(): string[] {
    return [...this.entries.all().keys()].map(str).filter((name) => name !== ALL);
  }

  /** `check` throws if the entry is malformed. `detail` is reported in place of the bare kind of change. */
  put(name: string, entry: Value, check: (name: string, entry: Value) => unknown, detail?: Dict): Outcome | Plan {
    try {
      if (name === ALL) throw new Error('that name is taken by the switch for all of them');
      check(name, entry);
    } catch (error) {
      return failed('argument.invalid', `The ${this.#noun} ${name} is not valid: ${messageOf(error)}`);
    }
    const word = this.get(name) === undefined ? 'added' : 'modified';
    return this.#plan(name, word, () => this.entries.put(name, entry), { detail });
  }

  remove(name: string): Outcome | Plan {
    if (this.get(name) === undefined) return succeeded(`There is no ${this.#noun} ${name}`);
    return this.#plan(name, 'removed', () => this.entries.put(name, null));
  }

  switch(name: string, wanted: boolean): Outcome | Plan {
    const [entry, word] = [this.get(name), wanted ? 'enabled' : 'disabled'];
    if (entry === undefined) return this.missing(name);
    if (isEnabled(entry) === wanted) return succeeded(`The ${this.#noun} ${name} is already ${word}`);
    return this.#plan(name, word, () => this.entries.setEnabled(name, wanted), { overPillar: true });
  }

  missing(name: string): Outcome {
    return failed('argument.invalid', `There is no ${this.#noun} ${name}`);
  }

  taken(name: string): Outcome {
    return failed('argument.invalid', `The ${this.#noun} ${name} exists already`);
  }

  #plan(
    name: string,
    word: string,
    change: () => void,
    { overPillar, detail }: { overPillar?: boolean; detail?: Dict | undefined } = {},
  ): Outcome | Plan {
    if (!overPillar && this.entries.fromPillar.has(name))
      return failed('argument.invalid', `The ${this.#noun} ${name} comes from pillar, and can be changed only there`);
    const changes = new Dict([[name, detail ?? word]]);
    return {
      comment: `The ${this.#noun} ${name} would be ${word}`,
      changes,
      apply: () => {
        change();
        return succeeded(`The ${this.#noun} ${name} was ${word}`, changes);
      },
    };
  }
}

/** What an execution function returns for a change. */
export async function carryOut(planned: Outcome | Plan, isTest: boolean): Promise<Dict> {
  const { comment, changes, ...rest } = 'apply' in planned && !isTest ? await planned.apply() : planned;
  return dict({ result: 'result' in rest ? rest.result : true, comment, changes });
}

export function shown(kind: EntryKind, entries: Dict, asYaml: boolean): Value {
  return asYaml ? dumpYaml(new Dict([[kind, entries]]), { flowStyle: false }) : entries;
}

/** Those that differ only in their names. `one` is `job` or `beacon`. */
export function sharedFunctions(kind: EntryKind, one: string): FunctionDeclaration[] {
  const done = (comment: string) => dict({ result: true, comment });
  return [
    brief(`${kind}.delete NAME`, `Removes a ${NOUNS[kind]}.`, { name: p.text, ...common }, (context, { name, test }) =>
      carryOut(new Editor(kind, context).remove(name), test),
    ),
    ...(['enable', 'disable'] as const).flatMap((verb) => [
      brief(
        `${kind}.${verb}_${one} NAME`,
        `Turns one ${verb === 'enable' ? 'on' : 'off'}.`,
        { name: p.text, ...common },
        (context, { name, test }) => carryOut(new Editor(kind, context).switch(name, verb === 'enable'), test),
      ),
      brief(
        `${kind}.${verb}`,
        `Turns ${verb === 'enable' ? 'on' : 'off'} the switch that is over all of them.`,
        common,
        (context, { test }) => {
          if (!test) new LocalEntries(kind, context).setEnabled(ALL, verb === 'enable');
          return done(`The ${kind} ${test ? 'would be' : 'switch is now'} ${verb}d`);
        },
      ),
    ]),
    brief(`${kind}.save`, 'Does nothing: every change is saved as it is made.', common, () =>
      done('Every change is saved as it is made'),
    ),
  ];
}

export function sharedStates(kind: EntryKind, module: string): StateDeclaration[] {
  const state = (name: string, doc: string, plan: (editor: Editor, name: string) => Outcome | Plan) =>
    defineState({
      name: `${module}.${name}`,
      doc,
      example: `NAME:\n  ${module}.${name}`,
      params: { name: p.text, persist: p.notNeeded, offline: p.notNeeded, save: p.notNeeded },
      plan: (context, args) => plan(new Editor(kind, context), args.name),
    });
  return [
    state('absent', `Removes a ${NOUNS[kind]}.`, (editor, name) => editor.remove(name)),
    state('enabled', 'Turns one on.', (editor, name) => editor.switch(name, true)),
    state('disabled', 'Turns one off.', (editor, name) => editor.switch(name, false)),
  ];
}
