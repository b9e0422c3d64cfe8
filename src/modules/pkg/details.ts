// What `pkg.info_installed` says of a package.
import { statSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import { Dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { runTool } from '../../system/tools.ts';
import { packageManager } from './choose.ts';
import { checkName } from './requests.ts';

const DPKG_FIELDS = {
  name: 'Package',
  status: 'db:Status-Status',
  version: 'Version',
  arch: 'Architecture',
  packager: 'Maintainer',
  source: 'source:Package',
  group: 'Section',
  installed_size: 'Installed-Size',
  vendor: 'Origin',
  url: 'Homepage',
  description: 'Description',
};
const RPM_FIELDS = {
  name: 'NAME',
  epoch: 'EPOCH',
  version: 'VERSION',
  release: 'RELEASE',
  arch: 'ARCH',
  packager: 'PACKAGER',
  source_rpm: 'SOURCERPM',
  group: 'GROUP',
  size: 'SIZE',
  vendor: 'VENDOR',
  license: 'LICENSE',
  url: 'URL',
  summary: 'SUMMARY',
  description: 'DESCRIPTION',
  install_date_time_t: 'INSTALLTIME',
};
/** ASCII's separators of units and records, which no field holds. */
const [FIELD, RECORD] = ['\x1f', '\x1e'];

function installedAt(facts: Dict, isDebian: boolean): number | undefined {
  if (!isDebian) return Number(facts.get('install_date_time_t'));
  const lists = [facts.get('name'), `${facts.get('name')}:${facts.get('arch')}`].map((name) =>
    statSync(`/var/lib/dpkg/info/${name}.list`, { throwIfNoEntry: false }),
  );
  const modifiedMs = lists.find(Boolean)?.mtimeMs;
  return modifiedMs && Math.floor(modifiedMs / 1000);
}

export async function describeInstalled(
  context: Context,
  names: readonly string[],
  { failhard, attr, all_versions }: { failhard: boolean; attr: string[] | undefined; all_versions: boolean },
): Promise<Dict> {
  const { kind } = packageManager(context);
  if (kind === 'apk') throw new BrineError('unsupported', 'pkg.info_installed is not supported with apk');
  const isDebian = kind === 'apt';
  const fields = isDebian ? DPKG_FIELDS : RPM_FIELDS;
  const placeholders = Object.values(fields).map((field) => `${isDebian ? '$' : '%'}{${field}}${FIELD}`);
  const format = RECORD + placeholders.join('');
  const query = isDebian
    ? ['dpkg-query', '--show', `--showformat=${format}`]
    : ['rpm', '--query', `--queryformat=${format}`, ...(names.length > 0 ? [] : ['--all'])];
  const { status, stdout } = await runTool(context, [...query, '--', ...names.map(checkName)]);
  if (status !== 0 && failhard)
    throw new BrineError('pkg.not_found', `not all of these are installed: ${names.join(', ')}`);

  const found = new Dict();
  for (const values of stdout
    .split(RECORD)
    .slice(1)
    .map((record) => record.split(FIELD))) {
    const pairs = Object.keys(fields).map((key, index) => [key, values[index] ?? ''] as const);
    const facts = new Dict(pairs.filter(([, value]) => value && value !== '(none)'));
    if ((facts.get('status') ?? 'installed') !== 'installed') continue;
    facts.delete('status');
    const seconds = installedAt(facts, isDebian);
    if (seconds)
      facts
        .set('install_date', new Date(seconds * 1000).toISOString().replace('.000', ''))
        .set('install_date_time_t', seconds);
    const shown = new Dict([...facts].filter(([key]) => attr?.some((wanted) => wanted === key) ?? true));
    const name = values[0]!;
    const earlier = found.get(name);
    found.set(name, all_versions ? [...(Array.isArray(earlier) ? earlier : []), shown] : shown);
  }
  return found;
}
