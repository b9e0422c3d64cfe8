import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { BrineError } from '../../system/failure.ts';
import { resolveSdb } from './resolve.ts';

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'sdb.get',
    doc: 'The value at sdb://PROFILE/KEY, for the drivers env and yaml. Anything else comes back as it is, unless strict.',
    example: 'sdb.get sdb://osenv/HOME',
    params: { uri: p.value, strict: p.bool.default(false) },
    run(context, { uri, strict }) {
      const found = resolveSdb(context, uri);
      if (found !== undefined) return found;
      if (strict)
        throw new BrineError('argument.invalid', 'sdb.get: needs sdb://PROFILE/KEY with a configured profile');
      return uri;
    },
  }),
];
