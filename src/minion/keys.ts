// The minion's own key, and the master's key that it trusts.
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { generateIdentity, publicKeyOf } from '../link/identity.ts';
import { syncFolder, writeAtomically } from '../system/atomic.ts';
import { BrineError, errorCode } from '../system/failure.ts';

const folderOf = ({ folders }: Config) => join(folders.data, 'pki');
const identityFile = (config: Config) => join(folderOf(config), 'minion.pem');
const pinFile = (config: Config) => join(folderOf(config), 'master.fingerprint');
/** Holds the `master_finger` that was set when a join token named another master: that of a Salt master, as a rule. */
const overruledFile = (config: Config) => join(folderOf(config), 'master_finger.overruled');

export async function loadOrCreateIdentity(config: Config): Promise<string> {
  const file = identityFile(config);
  if (!existsSync(file)) {
    mkdirSync(folderOf(config), { recursive: true, mode: 0o700 });
    const draft = `${file}.${process.pid}`;
    writeAtomically(draft, await generateIdentity(), { mode: 0o600 });
    try {
      // Linking fails if the name is taken, so the daemon and a `brine-call` that start together agree on one key.
      linkSync(draft, file);
      syncFolder(folderOf(config));
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readIdentity(file);
}

export function existingIdentity(config: Config): string | undefined {
  const file = identityFile(config);
  // Unlike a test for existence, this throws for a folder that the user may not enter.
  return statSync(file, { throwIfNoEntry: false }) && readIdentity(file);
}

function readIdentity(file: string): string {
  const identity = readFileSync(file, 'utf8');
  try {
    publicKeyOf(identity);
  } catch {
    throw new BrineError('config.invalid', `${file} is not a key. Restore it, or delete it to have a new one made.`);
  }
  return identity;
}

export function ownFingerprint(config: Config): string | undefined {
  const file = identityFile(config);
  return existsSync(file) ? publicKeyOf(readFileSync(file, 'utf8')).fingerprint : undefined;
}

export function pinnedFingerprint(config: Config): string | undefined {
  return existsSync(pinFile(config)) ? readFileSync(pinFile(config), 'utf8').trim() : undefined;
}

const configuredFingerprint = ({ opts }: Config) => setting(opts, 'master_finger').trim().toLowerCase();

/** `master_finger`, unless it is the very one that a join token overruled. */
function requiredFingerprint(config: Config): string {
  const [configured, file] = [configuredFingerprint(config), overruledFile(config)];
  const isOverruled = existsSync(file) && existsSync(pinFile(config)) && readFileSync(file, 'utf8') === configured;
  return isOverruled ? '' : configured;
}

/** Pins the master that a join token names, in place of any other. */
export function trustByToken(config: Config, fingerprint: string): void {
  const configured = configuredFingerprint(config);
  writeAtomically(pinFile(config), `${fingerprint}\n`, { mode: 0o600, durable: true });
  if (configured === '' || configured === fingerprint) rmSync(overruledFile(config), { force: true });
  else writeAtomically(overruledFile(config), configured, { mode: 0o600, durable: true });
}

/** Why this is not the master to trust, which is the one in `master_finger`, else the first one ever seen. */
export function distrustOf(config: Config, fingerprint: string): string | undefined {
  const required = requiredFingerprint(config);
  const pinned = pinnedFingerprint(config);
  const name = config.role === 'master' ? 'syndic_finger' : 'master_finger';
  if (required && required !== fingerprint) {
    return `its key has the fingerprint ${fingerprint}, but ${name} is ${required}`;
  }
  if (!required && pinned !== undefined && pinned !== fingerprint && !setting(config.opts, 'open_mode')) {
    const advice = `If the master was really replaced, set ${name} or delete ${pinFile(config)}`;
    return `its key has changed from ${pinned} to ${fingerprint}. ${advice}`;
  }
  return undefined;
}

/** Pins the master's key, or throws. */
export function trustMaster(config: Config, fingerprint: string): void {
  const objection = distrustOf(config, fingerprint);
  if (objection) throw new Error(objection);
  if (pinnedFingerprint(config) !== fingerprint)
    writeAtomically(pinFile(config), `${fingerprint}\n`, { mode: 0o600, durable: true });
}
