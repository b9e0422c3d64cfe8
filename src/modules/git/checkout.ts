// What the states that keep a clone have in common.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Plan, StateContext } from '../../contract/declare.ts';
import { planned } from '../../contract/plans.ts';
import { Dict } from '../../lang/values.ts';
import { findUser } from '../../system/accounts.ts';
import { nameBeside } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { hideLogins } from '../../system/logins.ts';
import { which } from '../../system/which.ts';
import { makeDirectories } from '../file/metadata.ts';
import { realPath, requireAbsolute, statOf } from '../file/paths.ts';
import { movePath } from '../file/transfer.ts';
import { removePath } from '../file/tree.ts';
import type { Access, Git } from './run.ts';

export interface Revision {
  readonly kind: 'head' | 'branch' | 'tag' | 'id';
  /** For `id`, as the user gave it, which may be short. */
  readonly id: string;
  /** The branch or the tag. */
  readonly name?: string | undefined;
}

/** Under test, earlier states may be about to install git or add the user. */
export function planForLater(context: StateContext, subject: string, { user }: Access): Plan | undefined {
  if (!context.state.isTest || (which('git') && (!user || findUser(user)))) return undefined;
  return planned(hideLogins(subject), 'set up once git and its user exist', new Dict(), () => {});
}

export function isRepository(target: string, isBare = false): boolean {
  return statOf(join(requireAbsolute(target), isBare ? 'refs' : '.git')) !== undefined;
}

/** Whether a clone has to replace something. */
export function isOccupied(target: string, mayReplace: boolean, argument: string): boolean {
  const stats = statOf(target);
  if (stats && !stats.isDirectory()) throw new BrineError('file.conflict', `${target} exists and is not a directory`);
  if (!stats || readdirSync(target).length === 0) return false;
  if (mayReplace) return true;
  throw new BrineError('file.conflict', `${target} is neither empty nor a git repository; ${argument} replaces it`);
}

/** Undefined for the head of an empty repository. */
export function resolveRevision(refs: ReadonlyMap<string, string>, rev: string): Revision | undefined {
  if (rev === 'HEAD') return refs.has('HEAD') ? { kind: 'head', id: refs.get('HEAD')! } : undefined;
  const [branch, tag] = [
    refs.get(`refs/heads/${rev}`),
    refs.get(`refs/tags/${rev}^{}`) ?? refs.get(`refs/tags/${rev}`),
  ];
  if (branch) return { kind: 'branch', id: branch, name: rev };
  if (tag) return { kind: 'tag', id: tag, name: rev };
  if (/^[\da-f]{4,64}$/i.test(rev)) return { kind: 'id', id: rev.toLowerCase() };
  throw new BrineError('source.not_found', `the remote repository has no branch or tag '${rev}'`);
}

export async function requireCommit(git: Git, revision: string): Promise<string> {
  const id = await git.commit(revision);
  if (!id) throw new BrineError('source.not_found', `the repository has no commit '${revision}'`);
  return id;
}

/** Builds the repository beside its place, so that a failure leaves what was there. An empty directory is used as it is. */
export async function buildRepository(
  git: Git,
  user: string | undefined,
  build: (fresh: Git) => Promise<void>,
): Promise<void> {
  const target = realPath(git.cwd);
  const isEmpty = statOf(target) !== undefined && readdirSync(target).length === 0;
  const place = isEmpty ? target : nameBeside(target);
  const owner = user === undefined ? {} : { user, group: findUser(user)?.gid };
  makeDirectories(dirname(target), owner);
  makeDirectories(place, owner);
  try {
    await build(git.at(place));
    if (!isEmpty) movePath(place, target);
  } catch (error) {
    for (const path of isEmpty ? readdirSync(target).map((name) => join(target, name)) : [place]) removePath(path);
    throw error;
  }
}

export async function remoteUrl(git: Git, remote: string): Promise<string | undefined> {
  return git.ask('config', '--get', `remote.${remote}.url`);
}

export async function setRemote(git: Git, remote: string, url: string): Promise<void> {
  await git.store(
    '--local',
    'remote',
    (await remoteUrl(git, remote)) === undefined ? 'add' : 'set-url',
    '--',
    remote,
    url,
  );
}

export const updateSubmodules = (git: Git) => git.run('submodule', 'update', '--init', '--recursive');
