// The `timezone` module.
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { defineState, succeeded } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { readSystemFile, resolveLinkText } from '../../system/read.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import { openText, saveIfChanged } from '../file/edits/configured.ts';
import { isFile } from '../file/paths.ts';
import { placeSymlink } from '../file/transfer.ts';
import { isBootedWithSystemd } from '../service/systemd.ts';

const [ZONES, LINK, DEBIAN_FILE, CLOCK_FILE] = [
  '/usr/share/zoneinfo',
  '/etc/localtime',
  '/etc/timezone',
  '/etc/adjtime',
];

const zone = new Param(
  'a zone such as Europe/Paris',
  (value) => /^[\w+-]+(\/[\w+-]+)*$/.exec(p.text.read(value) ?? '')?.[0],
);

const linkedZone = () => /zoneinfo\/(.+)/.exec(resolveLinkText(LINK) ?? '')?.[1];
const namedZone = () => readSystemFile(DEBIAN_FILE)?.trim();
const hasZone = (name: string) => linkedZone() === name && (namedZone() ?? name) === name;
const hardwareClock = () => (readSystemFile(CLOCK_FILE)?.split('\n')[2] === 'LOCAL' ? 'localtime' : 'UTC');

function setZone(name: string): true {
  if (!isFile(`${ZONES}/${name}`)) throw new BrineError('file.not_found', `${ZONES} has no zone ${name}`);
  placeSymlink(`${ZONES}/${name}`, LINK);
  return namedZone() === undefined || saveIfChanged(openText(DEBIAN_FILE), `${name}\n`);
}

async function setHardwareClock(context: Context, clock: string): Promise<true> {
  if (isBootedWithSystemd()) {
    outputOf(await runTool(context, ['timedatectl', 'set-local-rtc', String(clock !== 'UTC')]), 'function.failed');
    return true;
  }
  const file = openText(CLOCK_FILE);
  const [drift, calibration] = file.text.split('\n');
  return saveIfChanged(file, `${drift || '0.0 0 0'}\n${calibration || '0'}\n${clock === 'UTC' ? 'UTC' : 'LOCAL'}\n`);
}

const date = async (context: Context, format: string) =>
  outputOf(await runTool(context, ['date', format], { env: { TZ: undefined } }), 'function.failed').trim();

export const functions = [
  brief('timezone.get_zone', "The name of the host's time zone.", {}, () => linkedZone() ?? namedZone() ?? 'UTC'),
  brief('timezone.get_zonecode', 'Its present abbreviation.', {}, (context) => date(context, '+%Z')),
  brief('timezone.get_offset', 'Its present offset from UTC.', {}, (context) => date(context, '+%z')),
  brief('timezone.zone_compare Europe/Paris', 'Whether the host has this zone.', { timezone: zone }, (_, args) =>
    hasZone(args.timezone),
  ),
  brief('timezone.set_zone Europe/Paris', 'Sets the time zone.', { timezone: zone }, (_, args) =>
    setZone(args.timezone),
  ),
  brief('timezone.get_hwclock', 'Whether the hardware clock keeps UTC or localtime.', {}, hardwareClock),
  brief(
    'timezone.set_hwclock UTC',
    'Sets which of them it keeps.',
    { clock: p.oneOf('UTC', 'localtime') },
    (context, args) => setHardwareClock(context, args.clock),
  ),
];

export const states = [
  defineState({
    name: 'timezone.system',
    doc: "Sets the host's time zone; with utc, also that the hardware clock keeps UTC.",
    example: 'Europe/Paris:\n  timezone.system',
    params: { name: zone, utc: p.bool.default(true) },
    plan(context, { name, utc }) {
      const changes = dict({
        timezone: hasZone(name) ? undefined : name,
        utc: (utc && hardwareClock() !== 'UTC') || undefined,
      });
      if (changes.size === 0) return succeeded(`The time zone is ${name}`);
      const work = async () => {
        if (changes.has('timezone')) setZone(name);
        if (changes.has('utc')) await setHardwareClock(context, 'UTC');
      };
      return unpredicted(context, planned('The time zone', `set to ${name}`, changes, work));
    },
  }),
];

export const notes = [
  'The zone is the link `/etc/localtime`, and `/etc/timezone` where that exists. Programs that are running keep the old one.',
  'Setting the hardware clock through `timedatectl` is untested.',
];
