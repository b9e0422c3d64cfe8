// What scripts/build-console.js made. The bundle embeds it, so that every form of the package has it.
import style from '../../dist/console/console.css.txt' with { type: 'text' };
import script from '../../dist/console/console.js.txt' with { type: 'text' };
import icon from '../../dist/console/icon.svg.txt' with { type: 'text' };

export const CONSOLE_FILES = new Map([
  ['console.js', { type: 'text/javascript', text: script }],
  ['console.css', { type: 'text/css', text: style }],
  ['icon.svg', { type: 'image/svg+xml', text: icon }],
]);
