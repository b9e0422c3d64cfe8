// States about whether a path exists: `absent`, `exists`, `missing`, `touch` and `mknod`.
import { defineState, failed, succeeded } from '../../../contract/declare.ts';
import { p } from '../../../contract/params.ts';
import { Dict, dict } from '../../../lang/values.ts';
import {
  checkOwner,
  ensureParent,
  metadataChanges,
  modeParam,
  ownerParams,
  ownerOf,
  setMetadata,
} from '../metadata.ts';
import { deviceNumbers, makeNode, NODE_KINDS, touchPath } from '../nodes.ts';
import { kindOf, lstatOf, pathParam, plainPath, realPath, requireAbsolute, statOf } from '../paths.ts';
import { removePath } from '../tree.ts';

export const absent = defineState({
  name: 'file.absent',
  doc: 'Removes a file, a link or a whole directory.',
  example: '/etc/nginx/sites-enabled/default:\n  file.absent',
  params: { name: pathParam },
  plan(_, { name }) {
    const path = plainPath(name);
    const present = lstatOf(path);
    if (!present) return succeeded(`${name} does not exist`);
    if (present.isDirectory() && realPath(path) === '/')
      return failed('argument.invalid', 'Refusing to remove the root directory');
    const changes = dict({ removed: name });
    return {
      comment: `${name} would be removed`,
      changes,
      apply() {
        removePath(path);
        return succeeded(`Removed ${name}`, changes);
      },
    };
  },
});

export const exists = defineState({
  name: 'file.exists',
  doc: 'Fails unless a path exists.',
  example: '/etc/app/licence:\n  file.exists',
  params: { name: pathParam },
  plan: (_, { name }) =>
    statOf(name) ? succeeded(`${name} exists`) : failed('file.not_found', `${name} does not exist`),
});

export const missing = defineState({
  name: 'file.missing',
  doc: 'Fails if a path exists.',
  example: '/etc/nologin:\n  file.missing',
  params: { name: pathParam },
  plan: (_, { name }) =>
    statOf(name) ? failed('file.conflict', `${name} exists`) : succeeded(`${name} does not exist`),
});

export const touch = defineState({
  name: 'file.touch',
  doc: 'Creates an empty file, or sets the times of one that exists.',
  example: '/var/log/app.log:\n  file.touch',
  params: { name: pathParam, atime: p.number.optional(), mtime: p.number.optional(), makedirs: p.bool.default(false) },
  plan(_, { name, atime, mtime, makedirs }) {
    const present = statOf(requireAbsolute(name));
    const changes = present ? dict({ touched: name }) : dict({ new: name });
    return {
      comment: present ? `The times of ${name} would be set` : `${name} would be created`,
      changes,
      apply() {
        ensureParent(name, makedirs);
        touchPath(name, atime, mtime);
        return succeeded(present ? `Set the times of ${name}` : `Created ${name}`, changes);
      },
    };
  },
});

export const mknod = defineState({
  name: 'file.mknod',
  doc: 'Makes a character device, a block device or a named pipe exist.',
  example: '/srv/jail/dev/null:\n  file.mknod:\n    - ntype: c\n    - major: 1\n    - minor: 3',
  params: {
    name: pathParam,
    ntype: p.oneOf('c', 'b', 'p'),
    major: p.int.default(0),
    minor: p.int.default(0),
    ...ownerParams,
    mode: modeParam.default(0o600, '0600'),
  },
  plan(context, args) {
    const { name, ntype, major, minor } = args;
    const wanted = { ...ownerOf(args), mode: args.mode };
    checkOwner(context, wanted);
    const present = statOf(requireAbsolute(name));
    if (!present)
      return {
        comment: `${name} would be created`,
        changes: new Dict(),
        apply: async () => succeeded(`Created ${name}`, await makeNode(args, wanted)),
      };
    const isRight =
      kindOf(present) === NODE_KINDS[ntype] &&
      (ntype === 'p' || deviceNumbers(present).join() === [major, minor].join());
    if (!isRight) return failed('file.conflict', `${name} exists, and is of another kind or has other device numbers`);
    const changes = metadataChanges(present, wanted);
    if (changes.size === 0) return succeeded(`${name} is in the correct state`);
    return {
      comment: `The owner or mode of ${name} would be changed`,
      changes,
      apply() {
        setMetadata(name, present, wanted);
        return succeeded(`${name} updated`, changes);
      },
    };
  },
});
