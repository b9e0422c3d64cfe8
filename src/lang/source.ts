// Places in users' files, and errors that name them.

export interface Location {
  /** As the user knows it: a path within the file roots such as `web/map.jinja`, or an absolute path. */
  readonly file: string;
  /** Counts from 1. */
  readonly line: number;
}

/** Text that may have come out of a template, with the way back from each of its lines to the source. */
export interface SourceText {
  readonly text: string;
  origin(line: number): Location;
}

export function plainSource(text: string, file: string): SourceText {
  return { text, origin: (line) => ({ file, line }) };
}

export function formatLocation({ file, line }: Location): string {
  return `${file}:${line}`;
}

/** A mistake in a user's file. The message starts with `file:line`, and never holds the values of variables. */
export class SourceError extends Error {
  constructor(
    readonly language: 'jinja' | 'yaml' | 'json',
    readonly reason: string,
    readonly location: Location,
    options?: ErrorOptions,
  ) {
    super(`${formatLocation(location)}: ${reason}`, options);
  }
}
