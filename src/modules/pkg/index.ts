import { repositoryFunctions } from '../pkgrepo/functions.ts';
import { changeFunctions } from './functions.ts';
import { holdFunctions, holdStates } from './holds.ts';
import { installStates } from './installed.ts';
import { offerQueries } from './offers.ts';
import { installedQueries } from './queries.ts';
import { removalStates, uptodate } from './states.ts';

export const functions = [
  ...installedQueries,
  ...offerQueries,
  ...changeFunctions,
  ...holdFunctions,
  ...repositoryFunctions,
];
export const states = [...installStates, ...removalStates, uptodate, ...holdStates];

export const notes = [
  'Packages are managed with apt, dnf, yum or apk, chosen by the `os_family` grain. With pacman and zypper, ' +
    'only the list of installed packages can be read. apt 2.6, dnf 4.14 and apk 2.14 are tested for real, the ' +
    'last outside CI; yum 3, dnf 5 and apk 3 are untested.',
  'A password in `setopt` shows in the process list. One in the options of a repository does not.',
  'A version is exact, has a wildcard (`1.4*`), is a list of conditions (`>=1.2, <2`) or is `latest`. Quote ' +
    'one that YAML would read as a number and change, such as `1.10`.',
  'A state run refreshes the package lists once, when the first package is to be installed; `refresh` on a ' +
    'state overrides that. `pkg.latest` and `version: latest` refresh under `test=True` too, since they cannot ' +
    'predict without it.',
  'A package that cannot be found after a refresh that failed is reported as `pkg.repo_unreachable` or ' +
    '`pkg.signature`, not as `pkg.not_found`.',
  'Another package manager that holds the lock is waited for: 30 seconds, or `pkg.lock_timeout` from the ' +
    'settings, grains or pillar.',
  'With apt, naming a held package changes it and keeps the hold. With dnf that needs `update_holds`, and ' +
    'holds need the versionlock plugin. With apk, a version is itself a hold.',
  'Unlike Salt: the pending work of an interrupted dpkg is finished before the next transaction; ' +
    '`pkg.uptodate` with `pkgs` upgrades only those; `pkg.held` and `pkg.unheld` predict their change under ' +
    '`test=True`; and `pkg.removed` with `version` leaves other versions alone.',
  'Not supported: `pkg_verify`, `pkg.downloaded`, package groups, and passing arbitrary options to dnf. Use ' +
    '`setopt` for those that are settings.',
];
