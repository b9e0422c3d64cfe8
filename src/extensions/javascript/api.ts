// The module `brinestack/extension`. Its text is sent to a thread, so it may use nothing from outside itself.
import type * as Api from '../../../types/extension.d.ts';
import type { ParamShape } from './messages.ts';

export function createApi(): typeof Api {
  const param = <T>(shape: ParamShape): Api.Param<T> & { shape: ParamShape } => ({
    shape,
    optional: () => param({ ...shape, fallback: {} }),
    default: (value) => param({ ...shape, fallback: { value } }),
    keywordOnly: () => param({ ...shape, isKeywordOnly: true }),
  });
  return {
    p: {
      value: param({ type: 'value' }),
      text: param({ type: 'text' }),
      bool: param({ type: 'bool' }),
      number: param({ type: 'number' }),
      int: param({ type: 'int' }),
      list: param({ type: 'list' }),
      dict: param({ type: 'dict' }),
      textList: param({ type: 'textList' }),
      rest: param({ type: 'rest' }),
      keywords: param({ type: 'keywords' }),
      oneOf: (...choices) => param({ type: 'oneOf', choices }),
    },
    Failure: class Failure extends Error {
      declare readonly code: string;

      constructor(code: string, message: string) {
        super(message);
        Object.assign(this, { code });
      }
    },
    defineFunction: (declaration) => declaration,
    defineState: (declaration) => declaration,
    succeeded: (comment, changes = {}) => ({ result: true, comment, changes }),
    failed: (code, comment, changes = {}) => ({ result: false, comment, changes, code }),
  };
}
