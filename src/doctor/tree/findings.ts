// What a check of a tree has found.
import { compareText } from '../../lang/compare.ts';
import { SourceError } from '../../lang/source.ts';
import { failureCodeOf, messageOf } from '../../system/failure.ts';
import { type Place, platformAt } from './branches.ts';

/** Only the first two fail a check. `elsewhere` is either of them, in a branch for a system that has no Brine minion. */
export const FINDING_KINDS = ['unsupported', 'mistake', 'elsewhere', 'unjudged'] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

export interface TreeFinding {
  readonly kind: FindingKind;
  /** What findings are counted by: the missing feature, the sort of mistake, or why it was not judged. */
  readonly topic: string;
  readonly file: string;
  readonly line: number;
  readonly message: string;
}

export class Findings {
  readonly #found = new Map<string, TreeFinding>();

  unsupported(place: Place, topic: string, message: string): void {
    this.add('unsupported', place, topic, message);
  }

  mistake(place: Place, topic: string, message: string): void {
    this.add('mistake', place, topic, message);
  }

  unjudged(place: Place, topic: string, message = topic): void {
    this.add('unjudged', place, topic, message);
  }

  add(given: FindingKind, place: Place, topic: string, text: string): void {
    const { file, line } = place;
    const platform = given === 'unjudged' ? undefined : platformAt(place);
    const [kind, message] = platform ? (['elsewhere', `for ${platform}: ${text}`] as const) : [given, text];
    this.#found.set(`${file}:${line}:${message}`, { kind, topic, file, line, message });
  }

  /** Runs a piece of the product, and records its refusal. A message that starts with a place keeps that one. */
  attempt<T>(place: Place, topic: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.refusal(place, topic, error);
      return undefined;
    }
  }

  refusal(place: Place, topic: string, error: unknown): void {
    if (error instanceof SourceError) return this.mistake(error.location, `${error.language} syntax`, error.reason);
    const code = failureCodeOf(error);
    if (code === 'internal' && error instanceof TypeError) throw error;
    const [own, message] = splitPlace(messageOf(error));
    this.add(code === 'unsupported' ? 'unsupported' : 'mistake', { ...place, ...own }, topic, message);
  }

  sorted(): TreeFinding[] {
    return [...this.#found.values()].sort((a, b) => compareText(a.file, b.file) || a.line - b.line);
  }
}

export function splitPlace(message: string): [Place | undefined, string] {
  const [, file, line, rest] = /^(.+?):(\d+): (.*)$/s.exec(message) ?? [];
  return file && rest ? [{ file, line: Number(line) }, rest] : [undefined, message];
}
