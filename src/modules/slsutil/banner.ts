// The comment box at the top of a managed file. Its text is Salt's, so that moving to Brine rewrites no file.
import { defineFunction } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { wrap } from '../../lang/python/pretty.ts';
import { BrineError } from '../../system/failure.ts';

const TITLE = 'THIS FILE IS MANAGED BY SALT - DO NOT EDIT';
const TEXT =
  'The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning.';

export const banner = defineFunction({
  name: 'slsutil.banner',
  doc: 'A comment box that says that a file is managed.',
  example: "slsutil.banner commentchar='//'",
  readOnly: true,
  params: {
    width: p.int.default(72),
    commentchar: p.text.default('#'),
    borderchar: p.text.default('#'),
    blockstart: p.text.optional(),
    blockend: p.text.optional(),
    title: p.text.default(TITLE),
    text: p.text.default(TEXT),
    newline: p.bool.default(false),
  },
  run(_context, { width, commentchar: mark, borderchar, blockstart, blockend, title, text, newline }) {
    const [left, right] = [mark.trimEnd(), mark.trim()];
    const room = width - left.length - right.length - 2;
    if (room < 1 || width > 10_000)
      throw new BrineError('argument.invalid', "slsutil.banner: 'width' leaves no room for text, or is too large");
    const lines = (paragraph: string) => wrap(paragraph.replace(/[\t-\r]/g, ' '), room, true, true);
    const framed = (line: string) => `${left} ${line.padEnd(room)} ${right}`;
    // Python's `center` puts an odd space on the left when the width is odd.
    const centred = (line: string) => ' '.repeat((room - line.length + (room % 2)) >> 1) + line;
    const border = mark + borderchar.slice(0, 1).repeat(room + 2) + right;
    const gap = mark + ' '.repeat(Math.max(width - 2 * mark.length, 0)) + mark;
    const box = [
      blockstart,
      border,
      gap,
      ...lines(title).map(centred).map(framed),
      gap,
      ...lines(text).map(framed),
      border,
      blockend,
    ];
    return box.filter((line) => line !== undefined).join('\n') + (newline ? '\n' : '');
  },
});
