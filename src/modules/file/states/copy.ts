// `file.copy` and `file.rename`, which work within this host.
import { readlinkSync, type Stats } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { defineState, failed, type StateContext, succeeded } from '../../../contract/declare.ts';
import { p } from '../../../contract/params.ts';
import { Dict } from '../../../lang/values.ts';
import { copyAtomically } from '../../../system/atomic.ts';
import { hashFile } from '../../../system/hashes.ts';
import {
  checkOwner,
  ensureParent,
  type Metadata,
  metadataChanges,
  metadataComparer,
  modeParam,
  ownerOf,
  ownerParams,
  parentModeFor,
  resolveOwner,
  withDefaultOwner,
} from '../metadata.ts';
import { isDirectory, kindOf, lstatOf, pathParam, plainPath, statOf } from '../paths.ts';
import { buildAndPlace, copyTree, movePath } from '../transfer.ts';
import { walkTree } from '../tree.ts';

const flag = p.bool.default(false);

export const copy = defineState({
  name: 'file.copy',
  doc: 'Copies a file or a directory on this host, unless the destination exists and force is not set.',
  example: '/etc/app.conf:\n  file.copy:\n    - source: /usr/share/app/app.conf.example',
  params: {
    name: pathParam,
    source: pathParam,
    force: flag,
    makedirs: flag,
    preserve: flag,
    ...ownerParams,
    mode: modeParam,
    dir_mode: modeParam,
    subdir: flag,
  },
  plan(context, args) {
    const { source, preserve } = args;
    const original = statOf(source);
    const name =
      args.subdir && isDirectory(args.name) ? join(plainPath(args.name), basename(source)) : plainPath(args.name);
    if (!original) return failed('source.not_found', `The source ${source} does not exist`);
    const owner = preserve ? { user: original.uid, group: original.gid } : withDefaultOwner(ownerOf(args));
    const wanted = { ...owner, mode: (preserve ? undefined : args.mode) ?? original.mode & 0o7777 };
    checkOwner(context, wanted);
    const present = lstatOf(name);
    if (present && !args.force) return succeeded(`${name} exists, and force is not set`);
    if (present && isSameCopy(source, original, name, present, wanted))
      return succeeded(`${name} is already a copy of ${source}`);
    if (!original.isFile() && !original.isDirectory())
      return failed('unsupported', `${source} is a special file, which cannot be copied`);
    return {
      comment: `${source} would be copied to ${name}`,
      changes: new Dict(),
      apply() {
        ensureParent(name, args.makedirs, { ...owner, mode: args.dir_mode ?? parentModeFor(wanted.mode) });
        if (original.isDirectory()) {
          copyTree(source, name, (stats, isRoot) =>
            isRoot ? wanted : preserve ? { user: stats.uid, group: stats.gid } : owner,
          );
        } else {
          buildAndPlace(name, (temporary) =>
            copyAtomically(source, temporary, { ...resolveOwner(wanted), mode: wanted.mode }),
          );
        }
        const fresh = { uid: process.geteuid?.() ?? 0, gid: process.getegid?.() ?? 0, mode: original.mode };
        return succeeded(
          `Copied ${source} to ${name}`,
          new Dict([[name, source], ...metadataChanges(fresh, preserve ? {} : wanted)]),
        );
      },
    };
  },
});

function isSameCopy(source: string, original: Stats, name: string, present: Stats, wanted: Metadata): boolean {
  if (metadataChanges(present, wanted).size > 0 || kindOf(original) !== kindOf(present)) return false;
  if (original.isFile()) return original.size === present.size && hashFile(source) === hashFile(name);
  const describe = (root: string) =>
    walkTree(root).map(({ path, stats }) => {
      return [
        relative(root, path),
        stats.mode,
        stats.isFile() ? hashFile(path) : stats.isSymbolicLink() && readlinkSync(path),
      ];
    });
  const hasOwner = metadataComparer({ user: wanted.user, group: wanted.group });
  return (
    JSON.stringify(describe(source)) === JSON.stringify(describe(name)) &&
    walkTree(name).every(({ stats }) => hasOwner(stats).size === 0)
  );
}

function expandVariables(context: StateContext, path: string): string {
  return path.replace(/\$(?:(\w+)|\{([^}]*)\})/g, (written, plain?: string, braced?: string) => {
    const name = plain ?? braced ?? '';
    return (Object.hasOwn(context.environment, name) ? context.environment[name] : undefined) ?? written;
  });
}

export const rename = defineState({
  name: 'file.rename',
  doc: 'Moves a file or a directory, unless the destination exists and force is not set.',
  example: '/etc/app.conf.old:\n  file.rename:\n    - source: /etc/app.conf',
  params: { name: pathParam, source: pathParam, force: flag, makedirs: flag },
  plan(context, args) {
    const [name, source] = [expandVariables(context, args.name), expandVariables(context, args.source)];
    const destination = plainPath(name);
    if (!lstatOf(source)) return succeeded(`${source} has already been moved`);
    if (lstatOf(destination) && !args.force) return succeeded(`${name} exists, and force is not set`);
    return {
      comment: `${source} would be moved to ${name}`,
      changes: new Dict(),
      apply() {
        ensureParent(destination, args.makedirs);
        movePath(source, destination);
        return succeeded(`Moved ${source} to ${name}`, new Dict([[name, source]]));
      },
    };
  },
});
