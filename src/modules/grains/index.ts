// Reads and changes grains. core/ collects the built-in ones.
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { changes } from './changes.ts';
import { queries } from './queries.ts';

export const functions: FunctionDeclaration[] = [...queries, ...changes];
