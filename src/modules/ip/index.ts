// The `ip` module: network configuration files, without the rollback that the `network` states have.
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { applyChange } from './change.ts';
import { providerFor, requestFor, shownInterface, shownLines } from './choose.ts';
import { renameHost } from './hostname.ts';
import type { Rewrite } from './provider.ts';
import { interfaceParam, readRoutes, Settings, switchParam } from './settings.ts';
import { readSystem, restartingAll, writeSystem } from './system.ts';

const iface = interfaceParam;
const test = p.bool.default(false).keywordOnly();
const off = switchParam.default(false).keywordOnly();

async function save(context: Context, { files, after }: Rewrite, isTest: boolean, warnings: string[]): Promise<string> {
  for (const warning of warnings) context.log.warning(warning);
  if (!isTest) await applyChange(context, files);
  return after;
}

export const functions = [
  brief('ip.get_interface eth0', "An interface's configuration, as lines.", { iface }, (context, args) =>
    shownInterface(context, providerFor(context, args.iface).readInterface(args.iface)),
  ),
  brief('ip.get_routes eth0', "An interface's configured routes, as lines.", { iface }, (context, args) =>
    shownLines(context, providerFor(context, args.iface).readRoutes(args.iface)),
  ),
  brief('ip.get_network_settings', 'The global network settings, as lines.', {}, (context) =>
    shownLines(context, readSystem(context)),
  ),
  brief(
    'ip.build_interface eth0 eth True proto=dhcp',
    "Writes an interface's configuration, without applying it.",
    { iface, iface_type: p.text, enabled: switchParam, test, settings: p.keywords },
    async (context, args) => {
      const provider = providerFor(context, args.iface);
      const request = requestFor(provider, args.iface, args.iface_type, args.enabled, args.settings);
      return shownInterface(
        context,
        await save(context, provider.writeInterface(request), args.test, request.settings.unused()),
      );
    },
  ),
  brief(
    "ip.build_routes eth0 routes='[{ipaddr: 10.2.0.0/16, gateway: 10.1.0.1}]'",
    "Writes an interface's routes, without applying them.",
    { iface, routes: p.list.keywordOnly(), test },
    async (context, args) => {
      const { routes, warnings } = readRoutes(args.iface, args.routes);
      const rewrite = providerFor(context, args.iface).writeRoutes(args.iface, routes);
      return shownLines(context, await save(context, rewrite, args.test, warnings));
    },
  ),
  brief(
    'ip.build_network_settings hostname=web1.example.com',
    'Writes the global network settings, without applying them.',
    { test, settings: p.keywords },
    async (context, args) => {
      const settings = new Settings('the global settings', args.settings);
      return shownLines(
        context,
        await save(context, writeSystem(context, settings, false), args.test, settings.unused()),
      );
    },
  ),
  brief(
    'ip.apply_network_settings',
    'Restarts the network, unless require_reboot; with apply_hostname, renames the host first.',
    { require_reboot: off, apply_hostname: off, settings: p.keywords },
    async (context, args) => {
      const settings = new Settings('the global settings', args.settings);
      await applyChange(context, [
        ...(args.apply_hostname ? renameHost(settings.text('hostname') ?? settings.missing('hostname')) : []),
        ...(args.require_reboot ? [] : restartingAll(context)),
      ]);
      return true;
    },
  ),
  brief(
    'ip.up eth0 eth',
    'Brings an interface up, unless it is up.',
    { iface, iface_type: p.text.default('eth') },
    async (context, args) => {
      const provider = providerFor(context, args.iface);
      if (!provider.isActive(args.iface))
        await applyChange(context, provider.control(args.iface, args.iface_type).start);
      return '';
    },
  ),
  brief(
    'ip.down eth0 eth',
    'Takes an interface down.',
    { iface, iface_type: p.text.default('eth') },
    async (context, args) => {
      const { stop, disable } = providerFor(context, args.iface).control(args.iface, args.iface_type);
      await applyChange(context, [...stop, ...disable]);
      return '';
    },
  ),
];

export const notes = [
  '[Network configuration](../network.md) has the settings, the differences from Salt, and what is untested.',
  'These functions do not roll back; the `network` states do. `up` and `down` return empty text, and fail the job if their program fails.',
  "`build_bond` and `get_bond` are not supported: a bond's options are part of its interface, not of `modprobe.d`.",
];
