// Which tags a minion may put on its events.

/** Tags under which the master reports, or which name a minion. */
const RESERVED_TAG =
  /^(brine(\/|$)|salt\/(auth|beacon|cloud|engines|event|job|key|minion|netapi|presence|run|state_result|syndic|wheel)(\/|$)|minion_start$|\d{20}$)/;

export function mayUseTag(id: string, tag: string): boolean {
  if (tag.length > 1000 || /\p{C}/u.test(tag)) return false;
  const [, area, third, fourth, fifth, ...rest] = tag.split('/');
  if (!RESERVED_TAG.test(tag)) return true;
  if (!tag.startsWith('salt/')) return false;
  if (area === 'beacon') return third === id;
  if (area === 'state_result') return fourth === id;
  // A glob's `*` also matches slashes, so the end of a tag must not be able to pass for a start or a return.
  if (area === 'minion') return third === id && fourth !== 'start' && !tag.endsWith('/start');
  return area === 'job' && fourth === 'prog' && fifth === id && /^\d+$/.test(rest.join('/'));
}
