// `accepted_keys_dir`: a file for each accepted key, for scripts that read Salt's `pki/master/minions`.
import { createPublicKey } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { acceptedKeys } from '../store/keys.ts';
import { rosterChanges } from '../store/roster.ts';
import type { Store } from '../store/store.ts';
import { BrineError, messageOf } from '../system/failure.ts';

/** No id starts with a dot. */
const [MARKER, DRAFT] = ['.brine', '.brine-draft'];

/** Brine's keys are Ed25519, and Salt's are RSA. */
function isBrinesKey(path: string): boolean {
  try {
    const pem = statSync(path).isFile() ? readFileSync(path, 'utf8') : '';
    return pem.startsWith('-----BEGIN PUBLIC KEY') && createPublicKey(pem).asymmetricKeyType === 'ed25519';
  } catch {
    return false;
  }
}

export class KeyFolder {
  readonly #kept = new Set<string>();
  #seq: number | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  /** Takes only a folder that is empty or was taken before, since the keys in one of Salt's would be replaced. */
  constructor(
    private readonly store: Store,
    private readonly folder: string,
  ) {
    try {
      mkdirSync(folder, { recursive: true });
      const names = readdirSync(folder);
      if (names.length > 0 && !names.includes(MARKER))
        throw new Error(`${folder} holds files that Brine did not write, such as '${names[0]}'. Move them away`);
      writeFileSync(join(folder, MARKER), 'Brine keeps this folder as a copy of its accepted keys.\n');
    } catch (error) {
      throw new BrineError('config.invalid', `accepted_keys_dir cannot be used: ${messageOf(error)}`);
    }
  }

  /** Afterwards the folder shows every change that was committed before the call. */
  catchUp(): Promise<void> {
    const done = this.#turn.then(() => this.#copyChanges());
    this.#turn = done.catch(() => {});
    return done;
  }

  async #copyChanges(): Promise<void> {
    const { db } = this.store;
    const { seq, ids } = await rosterChanges(db, this.#seq);
    const gone = new Set(ids ?? readdirSync(this.folder).filter((name) => !name.startsWith('.')));
    for (const { id, pem, changed_at } of await acceptedKeys(db, ids && [...gone])) {
      gone.delete(id);
      this.#kept.add(id);
      const [path, draft, time] = [join(this.folder, id), join(this.folder, DRAFT), new Date(changed_at)];
      // The file's time is that of the acceptance, which scripts go by.
      if (Math.round(statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? NaN) === changed_at) continue;
      writeFileSync(draft, pem);
      utimesSync(draft, time, time);
      renameSync(draft, path);
      await new Promise(setImmediate);
    }
    // A changed id may be any text that a syndic has sent.
    for (const id of gone) {
      const path = join(this.folder, id);
      if (this.#kept.has(id) || (!ids && isBrinesKey(path))) rmSync(path, { force: true });
      this.#kept.delete(id);
    }
    this.#seq = seq;
  }
}
