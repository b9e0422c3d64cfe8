// How text is dressed for a reader: colours, and control characters made harmless.
import { escapeControls } from '../system/terminal.ts';

const COLOURS = {
  red: '0;31',
  green: '0;32',
  yellow: '0;33',
  blue: '0;34',
  magenta: '0;35',
  cyan: '0;36',
  lightRed: '0;1;31',
  lightGreen: '0;1;32',
  lightYellow: '0;1;33',
  lightBlue: '0;1;34',
  lightMagenta: '0;1;35',
} as const;

export type Colour = keyof typeof COLOURS;

/** Every piece of text from a minion goes through this on its way to a person. */
export type Paint = (colour: Colour, text: string) => string;

export function painter({ colour, keepControls }: { colour: boolean; keepControls: boolean }): Paint {
  return (name, text) => {
    const safe = keepControls ? text : escapeControls(text);
    return colour ? `\x1b[${COLOURS[name]}m${safe}\x1b[0;0m` : safe;
  };
}

/** The lines of a text, without the empty one after a final line break. */
export function linesOf(text: string): string[] {
  const lines = text.split(/\r\n|[\n\r]/);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}
