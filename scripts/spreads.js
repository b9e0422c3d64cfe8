// V8, as Node 20 has it, gives every object made by `{ ...old, added }` a hidden class of its own. Making one then takes
// microseconds, and each function that reads such objects loses its caches. A first spread of nothing avoids that.
import { parse } from 'acorn';
import { simple } from 'acorn-walk';

/** The same module, line for line. */
export function withSteadySpreads(text) {
  if (!/\{\s*\.\.\./.test(text)) return text;
  const places = [];
  simple(parse(text, { ecmaVersion: 'latest', sourceType: 'module' }), {
    ObjectExpression({ properties }) {
      if (properties.length > 1 && properties[0].type === 'SpreadElement') places.push(properties[0].start);
    },
  });
  places.sort((left, right) => left - right);
  return [0, ...places].map((start, index) => text.slice(start, places[index])).join('...null, ');
}
