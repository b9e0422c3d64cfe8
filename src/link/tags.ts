// Which tags a minion may put on its events.

/** Tags under which the master reports, or which name a minion. */
const RESERVED_TAG =
  /^(brine(\/|$)|salt\/(auth|beacon|cloud|engines|event|job|key|minion|presence|run|state_result|syndic|wheel)(\/|$)|minion_start$|\d{20}$)/;

export function mayUseTag(id: string, tag: string): boolean {
  if (tag.length > 1000 || /\p{C}/u.test(tag)) return false;
  const [, area, third, fourth, fifth] = tag.split('/');
  if (!RESERVED_TAG.test(tag)) return true;
  if (!tag.startsWith('salt/')) return false;
  if (area === 'beacon') return third === id;
  if (area === 'minion') return third === id && fourth !== 'start';
  return area === 'state_result' ? fourth === id : area === 'job' && fourth === 'prog' && fifth === id;
}
