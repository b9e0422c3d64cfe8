// Python's `random`. Trees use seeded draws to spread cron jobs over a fleet, so a seed must give the same numbers.
import { createHash, randomInt } from 'node:crypto';
import { str } from '../repr.ts';
import type { Value } from '../values.ts';
import { asBytes, valueError } from './arguments.ts';
import { isWhole } from './numbers.ts';
import { bitLength } from './operators.ts';

const STATE_WORDS = 624;

/** MT19937, by Matsumoto and Nishimura, seeded with an array of words. */
function mersenneTwister(key: readonly number[]): () => number {
  const state = new Uint32Array(STATE_WORDS);
  const mixed = (index: number, factor: number) => Math.imul(state[index - 1]! ^ (state[index - 1]! >>> 30), factor);
  state[0] = 19650218;
  for (let index = 1; index < STATE_WORDS; index++) state[index] = mixed(index, 1812433253) + index;
  let at = 1;
  const stir = (factor: number, addend: number) => {
    state[at] = (state[at]! ^ mixed(at, factor)) + addend;
    if (++at === STATE_WORDS) [state[0], at] = [state[STATE_WORDS - 1]!, 1];
  };
  for (let round = 0; round < Math.max(STATE_WORDS, key.length); round++)
    stir(1664525, key[round % key.length]! + (round % key.length));
  for (let round = 1; round < STATE_WORDS; round++) stir(1566083941, -at);
  state[0] = 0x80000000;
  let position = 0;
  return () => {
    const next = (position + 1) % STATE_WORDS;
    const joined = (state[position]! & 0x80000000) | (state[next]! & 0x7fffffff);
    let word = (state[position] =
      state[(position + 397) % STATE_WORDS]! ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0));
    position = next;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  };
}

function seedWords(seed: Value): number[] {
  const bytes = asBytes(seed instanceof Uint8Array ? seed : str(seed));
  let number = isWhole(seed)
    ? BigInt(seed)
    : BigInt(`0x${bytes.toString('hex')}${createHash('sha512').update(bytes).digest('hex')}`);
  if (number < 0n) number = -number;
  const words: number[] = [];
  do words.push(Number(number & 0xffffffffn));
  while ((number >>= 32n) > 0n);
  return words;
}

export class Random {
  readonly #word: () => number;

  /** Without a seed, the numbers are fit for secrets. */
  constructor(seed: Value = null) {
    this.#word = seed === null ? () => randomInt(2 ** 32) : mersenneTwister(seedWords(seed));
  }

  /** From 0 up to, and not including, `limit`. */
  below(limit: number): number {
    if (limit < 1) throw valueError('there is nothing to choose from');
    const bits = bitLength(BigInt(limit));
    for (;;) {
      let drawn = 0;
      for (let done = 0; done < bits; done += 32)
        drawn += (this.#word() >>> Math.max(0, 32 - (bits - done))) * 2 ** done;
      if (drawn < limit) return drawn;
    }
  }

  sample(items: readonly Value[], size: number): Value[] {
    if (size < 0 || size > items.length) throw valueError('a sample cannot be negative, or larger than its list');
    // Python has two methods, which draw different numbers, and chooses between them at this size.
    if (items.length > 21 + (size > 5 ? 4 ** Math.ceil(Math.log(size * 3) / Math.log(4)) : 0)) {
      const chosen = new Set<number>();
      while (chosen.size < size) chosen.add(this.below(items.length));
      return Array.from(chosen, (index) => items[index]!);
    }
    const pool = [...items];
    return Array.from({ length: size }, () => {
      const index = this.below(pool.length);
      const item = pool[index]!;
      pool[index] = pool.at(-1)!;
      pool.pop();
      return item;
    });
  }
}
