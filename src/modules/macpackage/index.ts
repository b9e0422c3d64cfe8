// The `macpackage` module: the packages, applications and disk images of macOS.
import { brief } from '../../contract/brief.ts';
import { p, Param } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { dict } from '../../lang/values.ts';
import { failure } from '../../system/failure.ts';
import { pathParam } from '../file/paths.ts';
import { metapackageIdentifiers, packageIdentifiers } from './identifiers.ts';
import { installed } from './installed.ts';
import {
  attachImage,
  copyApp,
  detachImage,
  findApp,
  findPackage,
  installedPackages,
  runInstaller,
} from './programs.ts';

const off = p.bool.default(false);
const mountpoint = new Param('a mount point or a device', (given) => /^[^-].*$/.exec(p.text.read(given) ?? '')?.[0]);

export const functions = [
  brief(
    'macpackage.install /tmp/tool.pkg',
    'Runs installer on a package, and returns its status and output.',
    { pkg: pathParam, target: p.text.default('LocalSystem'), store: off, allow_untrusted: off },
    async (context, args) => {
      const { status, stdout, stderr } = await runInstaller(context, findPackage(args.pkg), args);
      if (status !== 0) context.job.fail(status, failure('pkg.failed'));
      return dict({ retcode: status, stdout: stdout.trimEnd(), stderr: stderr.trimEnd() });
    },
  ),
  brief(
    'macpackage.install_app /tmp/Editor.app',
    'Copies an application into a folder, or to a path that ends in .app, in place of what is there.',
    { app: pathParam, target: pathParam.default('/Applications/') },
    (context, args) => copyApp(context, findApp(args.app), args.target),
  ),
  brief(
    'macpackage.uninstall_app /Applications/Editor.app',
    'Removes an application.',
    { app: pathParam },
    (context, args) => callFunction(context, 'file.remove', [args.app]),
  ),
  brief(
    'macpackage.mount /tmp/Editor.dmg',
    'Mounts a disk image read-only, and returns what hdiutil said and the mount point.',
    { dmg: pathParam },
    async (context, args) => {
      const { said, folder } = await attachImage(context, args.dmg);
      return [said, folder];
    },
  ),
  brief('macpackage.unmount /dev/disk2', 'Detaches a disk image.', { mountpoint }, (context, args) =>
    detachImage(context, args.mountpoint),
  ),
  brief('macpackage.installed_pkgs', 'The identifiers of the installed packages.', {}, installedPackages),
  brief('macpackage.get_pkg_id /tmp/tool.pkg', 'The identifiers in a package.', { pkg: pathParam }, (context, args) =>
    packageIdentifiers(context, findPackage(args.pkg)),
  ),
  brief(
    'macpackage.get_mpkg_ids /Volumes/Suite/Suite.mpkg',
    'The identifiers of all packages in and below the folder that holds a metapackage.',
    { mpkg: pathParam },
    (context, args) => metapackageIdentifiers(context, findPackage(args.mpkg)),
  ),
].map((declaration) => ({ ...declaration, needsProgram: 'pkgutil' }));

export const states = [installed];

export const notes = [
  "This has not been run on macOS, and Brine's minion is not supported there. Its commands follow Apple's manuals. It is " +
    'tested on Linux with the real `bsdtar` and `rsync`, and with stand-ins for `installer`, `hdiutil`, `pkgutil` and `PlistBuddy`.',
  'A package counts as installed if the start-up volume has a receipt for each of its identifiers, whatever the version. One ' +
    'without identifiers is installed on every run. An application counts as installed if its path exists.',
  '`version_check` is split at its last `=`. If the output of the command starts with a match, nothing is done, even with ' +
    '`force`. The command also runs under `test=True`, and a disk image is then mounted read-only for a moment.',
  "Paths must be absolute. Apple's manual allows `store` for a package only with `target: /` and without `allow_untrusted`.",
  'Unlike Salt: `test=True` installs nothing; a package in a disk image is not installed again on every run; a package is ' +
    'installed when `version_check` does not match, even if it has receipts; a program that fails is an error; and ' +
    '`macpackage.install` returns no `pid`.',
];
