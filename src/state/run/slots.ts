// Slots: arguments such as `__slot__:salt:user.info(ann).home ~ /bin`, worked out just before their state runs.
import { type Context, quietly } from '../../contract/context.ts';
import { callFunction } from '../../contract/registry.ts';
import { traverse } from '../../lang/traverse.ts';
import { Dict, type Value } from '../../lang/values.ts';

const PREFIX = '__slot__:';
const TOKEN = /"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|\\(.)|\s+|./gsy;
/** An argument, its items, and the values of dicts among those. Anything deeper is data. */
const DEEPEST = 2;

export interface SlotCall {
  readonly fun: string;
  readonly args: string[];
  readonly kwargs: Dict;
  readonly path: string | undefined;
  readonly suffix: string | undefined;
}

/** Every argument is text, as in Salt. Undefined if the slot is malformed. */
export function parseSlot(slot: string): SlotCall | undefined {
  const [start, fun] = /^__slot__:salt:\s*([\w.]+)\s*\(/.exec(slot) ?? [];
  if (!start || !fun) return undefined;
  const [args, kwargs]: [string[], Dict] = [[], new Dict()];
  let key: string | undefined;
  let word: string | undefined;
  let [gap, depth] = ['', 0];
  for (const { 0: token, 1: double, 2: single, 3: escaped, index } of slot.slice(start.length).matchAll(TOKEN)) {
    if (token.trim() === '') {
      gap = token;
    } else if (depth === 0 && token === '=' && key === undefined && /^\w+$/.test(word ?? '')) {
      [key, word] = [word, undefined];
    } else if (depth === 0 && (token === ',' || token === ')')) {
      if (key !== undefined) kwargs.set(key, word ?? '');
      else if (word !== undefined) args.push(word);
      key = word = undefined;
      if (token === ',') continue;
      const rest = /^\s*(?:\.([^~]*))?(?:~(.*))?$/s.exec(slot.slice(start.length + index + 1));
      return rest ? { fun, args, kwargs, path: rest[1]?.trim(), suffix: rest[2]?.trim() } : undefined;
    } else {
      depth += Number('([{'.includes(token)) - Number(')]}'.includes(token));
      word =
        (word === undefined ? '' : word + gap) +
        (double?.replace(/\\(["\\])/g, '$1') ?? single?.replace(/\\(['\\])/g, '$1') ?? escaped ?? token);
      gap = '';
    }
  }
  return undefined;
}

export function hasSlots(value: Value, depth = 0): boolean {
  if (typeof value === 'string') return value.startsWith(PREFIX);
  return (
    depth < DEEPEST &&
    (value instanceof Dict || Array.isArray(value)) &&
    [...value.values()].some((item) => hasSlots(item, depth + 1))
  );
}

export async function fillSlots(
  context: Context,
  value: Value,
  warn: (text: string) => void,
  depth = 0,
): Promise<Value> {
  if (!hasSlots(value, depth)) return value;
  if (typeof value === 'string') return evaluate(context, value, warn);
  const filled: [Value, Value][] = [];
  for (const [key, item] of (value as Dict | Value[]).entries())
    filled.push([key, await fillSlots(context, item, warn, depth + 1)]);
  return value instanceof Dict ? new Dict(filled) : filled.map(([, item]) => item);
}

async function evaluate(context: Context, slot: string, warn: (text: string) => void): Promise<Value> {
  const call = parseSlot(slot);
  if (!call || !(await context.registry.findFunction(call.fun))) {
    warn(
      `a slot is left as text: ${call ? `there is no function '${call.fun}'` : "it is not of the form '__slot__:salt:module.function(arguments)'"}`,
    );
    return slot;
  }
  const returned = await callFunction(quietly(context), call.fun, call.args, call.kwargs);
  const value = call.path === undefined ? returned : (traverse(returned, call.path, '.') ?? null);
  if (call.suffix === undefined) return value;
  if (typeof value === 'string') return value + call.suffix;
  warn("what follows '~' in a slot is ignored, since the function did not give text");
  return value;
}
