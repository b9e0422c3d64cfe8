// Checks the features that a role's configuration names.
import { existsSync, readFileSync } from 'node:fs';
import { expandGlob, hasWildcard } from '../../config/glob.ts';
import { type Config, writtenSettings } from '../../config/load.ts';
import { setting } from '../../config/settings.ts';
import { gitfsRemotes, pillarRemotes } from '../../git/remotes.ts';
import { str } from '../../lang/repr.ts';
import { Dict } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import { BACKENDS } from '../../master/access/doorman.ts';
import { parseSource } from '../../modules/cp/sources.ts';
import { readRules } from '../../reactor/rules.ts';
import { idleSettings } from '../common.ts';
import type { Place } from './branches.ts';
import type { Checker } from './checker.ts';
import { splitPlace } from './findings.ts';
import { type Reader, shownPath } from './reader.ts';
import { checkRoutines } from './routines.ts';
import { checkReactor } from './states.ts';

/** Any dict in the settings can have a `driver`, so only Salt's own names mark an sdb profile that Brine lacks. */
const OTHER_SDB_DRIVERS = /^(cache|confidant|consul|couchdb|etcd|keyring|memcached|redis|rest|sqlite3|tism|vault)$/;

export function checkConfig(checker: Checker, reader: Reader, config: Config): void {
  const { features, findings } = checker;
  const { opts, role } = config;
  const written = writtenSettings(config);
  const placeOf = (name: string) => written.get(name) ?? { file: str(opts.get('conf_file') ?? ''), line: 1 };

  for (const { name, reason, meant } of idleSettings(config))
    if (meant && !reason)
      findings.mistake(placeOf(name), 'misspelt setting', `'${name}' is not a setting. Did you mean '${meant}'?`);
  findings.attempt(placeOf('gitfs_remotes'), 'malformed git remote', () => gitfsRemotes(opts));
  findings.attempt(placeOf('ext_pillar'), 'malformed git remote', () => pillarRemotes(opts));
  for (const entry of setting(opts, 'ext_pillar')) {
    if (!(entry instanceof Dict)) {
      const form = "each item of 'ext_pillar' must have the form 'SOURCE: ARGUMENTS'";
      findings.mistake(placeOf('ext_pillar'), 'malformed external pillar', form);
      continue;
    }
    for (const name of entry.keys()) {
      const place = locationOf(entry, name) ?? placeOf('ext_pillar');
      if (setting(opts, 'exclude_ext_pillar').includes(str(name))) continue;
      features.require('external pillar', str(name), place);
      if (name === 'git') findings.unjudged(place, 'git remotes, which are not fetched');
    }
  }
  if (reader.isPartial && written.has('gitfs_remotes'))
    findings.unjudged(placeOf('gitfs_remotes'), 'git remotes, which are not fetched');
  for (const key of ['return', 'event_return'] as const)
    for (const name of setting(opts, key)
      .flatMap((each) => each.split(','))
      .filter(Boolean))
      features.require('returner', name, placeOf(key));
  for (const name of [...setting(opts, 'external_auth').keys()].map(str))
    if (!Object.hasOwn(BACKENDS, name))
      findings.unsupported(placeOf('external_auth'), `external_auth ${name}`, `external_auth:${name} is not supported`);
  for (const [name, profile] of opts) {
    const driver = profile instanceof Dict ? str(profile.get('driver') ?? '') : '';
    if (OTHER_SDB_DRIVERS.test(driver))
      findings.unsupported(
        placeOf(str(name)),
        `sdb driver ${driver}`,
        `the sdb driver '${driver}' is not supported; there are env and yaml`,
      );
  }
  checkRoutines(checker, opts, role === 'master' ? 'runner' : 'function');

  const rules = readRules(setting(opts, 'reactor'), (complaint) => {
    const [place, text] = splitPlace(complaint);
    findings.mistake(place ?? placeOf('reactor'), 'malformed reactor', text);
  });
  for (const address of new Set(rules.flatMap(({ files }) => files)))
    checkReactorFiles(checker, reader, address, placeOf('reactor'));
}

function checkReactorFiles(checker: Checker, reader: Reader, address: string, place: Place): void {
  const source = parseSource(address, 'base');
  const onHost = (hasWildcard(address) ? expandGlob(address) : [address]).filter((path) => existsSync(path));
  const files =
    source.kind === 'salt'
      ? [reader.find(source.saltenv, source.path) ?? []].flat()
      : onHost.map((path) => ({
          saltenv: 'base',
          path,
          file: shownPath(path),
          size: 0,
          read: () => readFileSync(path),
        }));
  if (files.length === 0 && !hasWildcard(address))
    reader.reportMissing(place, 'missing reactor', `the reactor ${address} does not exist`);
  for (const file of files) checkReactor(checker, file, reader.outline(file));
}
