// Short declarations, for modules that have many small functions.
import type { FunctionDeclaration } from './declare.ts';
import type { Params } from './params.ts';

/** The example's first word is the function's name. */
export function brief<P extends Params>(
  example: string,
  doc: string,
  params: P,
  run: FunctionDeclaration<P>['run'],
): FunctionDeclaration {
  const declaration: FunctionDeclaration<P> = { name: example.split(' ', 1)[0]!, example, doc, params, run };
  return declaration;
}

export function readOnly(declaration: FunctionDeclaration): FunctionDeclaration {
  return { ...declaration, readOnly: true };
}

export function alsoNamed(alias: string, declaration: FunctionDeclaration): FunctionDeclaration {
  return { ...declaration, aliases: [alias] };
}
