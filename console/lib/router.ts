// Every view has a URL, and its filters are in the query.
import { BASE } from './place.ts';
import { Shared, useShared } from './shared.ts';

export type Query = Readonly<Record<string, string | undefined>>;

export const address = new Shared(location.href);

export function href(parts: readonly string[], query: Query = {}): string {
  const search = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return [BASE, ...parts.map(encodeURIComponent)].join('/') + (search.size > 0 ? `?${search}` : '');
}

export function navigate(to: string): void {
  const from = location.pathname;
  history.pushState(null, '', to);
  if (location.pathname !== from) scrollTo(0, 0);
  address.set(location.href);
}

/** Undefined for a path that cannot be decoded. */
export function pathParts(): string[] | undefined {
  try {
    return location.pathname.slice(BASE.length).split('/').filter(Boolean).map(decodeURIComponent);
  } catch {
    return undefined;
  }
}

const currentQuery = (): Query => Object.fromEntries(new URLSearchParams(location.search));

/** This view with other filters. */
export const hrefWith = (changes: Query) => href(pathParts() ?? [], { ...currentQuery(), ...changes });

/** A change makes no new entry in the history. */
export function useQuery(): [Query, (changes: Query) => void] {
  useShared(address);
  const change = (changes: Query) => {
    history.replaceState(null, '', hrefWith(changes));
    address.set(location.href);
  };
  return [currentQuery(), change];
}

export const oneOf = <T extends string>(choices: readonly T[], given: string | undefined) =>
  choices.find((choice) => choice === given);

addEventListener('popstate', () => address.set(location.href));
addEventListener('click', (event) => {
  const link = event.target instanceof Element && event.target.closest('a');
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey || event.defaultPrevented);
  if (!link || !isPlain || link.origin !== location.origin || !`${link.pathname}/`.startsWith(`${BASE}/`)) return;
  event.preventDefault();
  navigate(link.href);
});
