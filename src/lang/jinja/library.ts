// Every filter, test and global that needs nothing from the host.
import { ADDRESS_FILTERS } from './filters/addresses.ts';
import { DATA_FILTERS } from './filters/data.ts';
import { FORMAT_FILTERS } from './filters/formats.ts';
import { HTML_FILTERS } from './filters/html.ts';
import { SEQUENCE_FILTERS } from './filters/sequences.ts';
import { STRING_FILTERS } from './filters/strings.ts';
import { TEXT_FILTERS } from './filters/text.ts';
import type { Filter } from './scope.ts';

export { GLOBALS } from './globals.ts';
export { TESTS } from './tests.ts';

export const FILTERS: ReadonlyMap<string, Filter> = new Map(
  [TEXT_FILTERS, HTML_FILTERS, SEQUENCE_FILTERS, DATA_FILTERS, FORMAT_FILTERS, STRING_FILTERS, ADDRESS_FILTERS].flatMap(
    (filters) => [...filters],
  ),
);
