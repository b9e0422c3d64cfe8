// The commits that a job began with, sealed: any master can trust them, and a minion cannot name others.
import { createHmac, hkdfSync, timingSafeEqual } from 'node:crypto';
import type { Commits } from '../git/gitfs.ts';
import { BrineError } from '../system/failure.ts';

export class Revisions {
  readonly #key: Buffer;

  /** The masters of one installation have the same identity. */
  constructor(identity: string) {
    this.#key = Buffer.from(hkdfSync('sha256', identity, '', 'brine gitfs revision', 32));
  }

  seal(saltenv: string, commits: Commits): string {
    const content = JSON.stringify(commits);
    const seal = createHmac('sha256', this.#key).update(JSON.stringify([saltenv, content]));
    return `${seal.digest('base64url')} ${content}`;
  }

  open(saltenv: string, revision: string): Commits {
    const commits = Array.from(
      revision.matchAll(/\["(\w+)","(\w+)"\]/g),
      ([, remote = '', commit = '']): Commits[number] => [remote, commit],
    );
    const [given, expected] = [Buffer.from(revision), Buffer.from(this.seal(saltenv, commits))];
    if (given.length === expected.length && timingSafeEqual(given, expected)) return commits;
    throw new BrineError('permission.denied', 'no master of this installation has served that revision');
  }
}
