// Checks the named arguments of a call to an execution function.
import { declares, takesKeywords } from '../../contract/bind.ts';
import { p } from '../../contract/params.ts';
import { didYouMean } from '../../lang/suggest.ts';
import type { Place } from './branches.ts';
import type { Checker } from './checker.ts';

export interface Keyword {
  readonly label: string;
  /** An unsupported argument is accepted as False or None. */
  readonly isOff: boolean;
  readonly place: Place;
}

/** `fun` is one of Brine's own functions. */
export function checkKeyword(
  { features, findings }: Pick<Checker, 'features' | 'findings'>,
  fun: string,
  { label, isOff, place }: Keyword,
): void {
  const declaration = features.functions.get(fun)!;
  const { params } = declaration;
  const report = (message: string) => findings.unsupported(place, `argument ${fun} ${label}`, message);
  if (!declares(declaration, label)) {
    if (!takesKeywords(declaration))
      report(`${fun} has no argument '${label}'.${didYouMean(label, Object.keys(params))}`);
  } else if (params[label]!.read === p.unsupported.read && !isOff)
    report(`${fun}: the argument '${label}' is not supported`);
}
