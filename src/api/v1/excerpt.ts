// Cuts values down to what a page can show.
import { isUtf8 } from 'node:buffer';
import { repr, str } from '../../lang/repr.ts';
import { Dict, PyObject, type Value } from '../../lang/values.ts';

/** What an item counts for besides its text, so that many small ones are bounded too. */
const ITEM_COST = 32;
const MAX_DEPTH = 30;
const MAX_KEY_LENGTH = 1000;

/** Everything that goes through one of these shares its room, which is in characters. */
export class Excerpt {
  isCut = false;

  constructor(
    private room: number,
    private readonly longestText = room,
  ) {}

  get isFull(): boolean {
    return this.room <= 0;
  }

  /** Keeps both ends: a command's error is usually at the end of its output. */
  text(text: string, longest = this.longestText): string {
    const half = Math.ceil(Math.max(80, Math.min(this.room, longest)) / 2);
    this.room -= Math.min(text.length, 2 * half) + ITEM_COST;
    if (text.length <= 2 * half) return text;
    this.isCut = true;
    return `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters left out …]\n${text.slice(-half)}`;
  }

  value(value: Value, depth = 0): Value {
    if (typeof value === 'string') return this.text(value);
    if (value instanceof Uint8Array) {
      if (isUtf8(value)) return this.text(Buffer.from(value).toString());
      this.isCut ||= value.length > this.longestText;
      return this.text(repr(value.subarray(0, this.longestText)));
    }
    if (value instanceof PyObject) return this.value(value.toData(), depth);
    this.room -= ITEM_COST;
    if (!(value instanceof Dict) && !Array.isArray(value)) return value;
    const isDict = value instanceof Dict;
    const kept: [string, Value][] = [];
    for (const [key, item] of isDict ? value : value.entries()) {
      if (this.isFull || depth >= MAX_DEPTH) break;
      kept.push([isDict ? this.text(str(key), MAX_KEY_LENGTH) : '', this.value(item, depth + 1)]);
    }
    const missing = (isDict ? value.size : value.length) - kept.length;
    if (missing > 0) kept.push(['…', `[… ${missing} more left out …]`]);
    this.isCut ||= missing > 0;
    return isDict ? new Dict(kept) : kept.map(([, item]) => item);
  }
}
