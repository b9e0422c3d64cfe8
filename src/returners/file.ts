// `rawfile_json`: one line of JSON for each item.
import { appendFile, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setting } from '../config/settings.ts';
import { p } from '../contract/params.ts';
import { dumpJson } from '../lang/json.ts';
import { recordOf, type Returner } from './returner.ts';

export const send: Returner['send'] = async (item, options) => {
  const file = options.get(
    'filename',
    p.text.default(join(setting(options.sources[0], 'root_dir'), 'var/log/brine/events')),
  );
  await mkdir(dirname(file), { recursive: true });
  await appendFile(file, `${dumpJson(recordOf(item))}\n`, { mode: 0o640 });
};
