import { formatLocation } from '../lang/source.ts';
import type { Dict, Value } from '../lang/values.ts';
import { locationOf } from '../lang/yaml/locations.ts';

/** `file:line: ` to put before a message about one entry of a setting, or nothing if it came from no file here. */
export function placeOf(container: Dict | Value[], key: Value): string {
  const location = locationOf(container, key);
  return location ? `${formatLocation(location)}: ` : '';
}
