// The checks that master and minion share: configuration, settings without effect, and name lookups.
import { lookup } from 'node:dns/promises';
import { existsSync } from 'node:fs';
import { type Config, writtenSettings } from '../config/load.ts';
import { whyNotNeeded } from '../config/not-needed.ts';
import { isSettingName, SETTINGS } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { formatLocation } from '../lang/source.ts';
import { nearest } from '../lang/suggest.ts';
import { messageOf } from '../system/failure.ts';
import { Cause, saw, type Walk, within } from './walk.ts';

export const SLOW_LOOKUP_MS = 1000;
const LOOKUP_MS = 8000;
const DAEMON_MS = 5000;
export const DNS_ADVICE = 'Check the name servers in /etc/resolv.conf, or put the name in /etc/hosts.';
/** Read outside the table of settings. */
const OTHER_NAMES = ['include', 'default_include', 'keep_jobs', 'environment', 'master_type'];

export function checkConfiguration(walk: Walk, load: () => Config, validate?: (config: Config) => unknown) {
  return walk.check('configuration', 'Correct the setting.', () => {
    const config = load();
    validate?.(config);
    const file = str(config.opts.get('conf_file') ?? '');
    const isThere = existsSync(file) || existsSync(`${file}.d`);
    return { value: config, detail: isThere ? file : `${file} does not exist, so the defaults apply` };
  });
}

/** The written names that Brine does not read. Without a reason or a near miss, one is a user's own data for `config.get`. */
export function idleSettings(config: Config) {
  return [...writtenSettings(config)]
    .filter(([name]) => !isSettingName(name) && !OTHER_NAMES.includes(name))
    .map(([name, location]) => {
      const meant = name.length > 5 ? nearest(name, Object.keys(SETTINGS)) : undefined;
      return { name, location, reason: whyNotNeeded(name), meant };
    });
}

export async function checkSettings(walk: Walk, config: Config): Promise<void> {
  for (const { name, location, reason, meant } of idleSettings(config)) {
    const place = location ? `${formatLocation(location)}: ` : '';
    if (reason) await walk.check('setting', '', () => saw(`${place}'${name}' has no effect: ${reason}`));
    else if (meant)
      await walk.check('setting', '', () => saw(`${place}'${name}' is not a setting`, `Did you mean '${meant}'?`));
  }
}

/** The kernel accepts connections for a daemon that is frozen, so only an answer shows that it runs. */
export function answerOfDaemon<T>(program: string, request: Promise<T>): Promise<T> {
  return within(DAEMON_MS, request).catch((error) => {
    const advice = `It is frozen, overloaded, or older than this command. Read its log, and restart ${program}.`;
    throw new Cause(`running, but not answering: ${messageOf(error)}`, advice);
  });
}

export async function timedLookup(host: string): Promise<{ addresses: string[]; isSlow: boolean }> {
  const began = performance.now();
  const found = await within(LOOKUP_MS, lookup(host, { all: true }));
  return { addresses: found.map(({ address }) => address), isSlow: performance.now() - began > SLOW_LOOKUP_MS };
}
