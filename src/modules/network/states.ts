// `network.managed`, `network.routes` and `network.system`.
import { hostname } from 'node:os';
import { defineState, type Outcome, type Plan, type StateContext, succeeded } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { unifiedDiff } from '../../lang/difflib.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict } from '../../lang/values.ts';
import { messageOf } from '../../system/failure.ts';
import { type FileStep, restoring, run } from '../ip/change.ts';
import { familyOf, providerFor, requestFor, shownInterface, shownLines } from '../ip/choose.ts';
import { renameHost } from '../ip/hostname.ts';
import { isUp, reviving } from '../ip/live.ts';
import { hasUnattendedChanges } from '../ip/pending.ts';
import { awaitTurn, changeSafely, type GuardedChange } from '../ip/rollback.ts';
import { interfaceParam, readRoutes, Settings, switchParam } from '../ip/settings.ts';
import { restartingAll, writeSystem } from '../ip/system.ts';

const MAX_TIMEOUT_SECONDS = 86_400;
const rollback_timeout = new Param(`a number of seconds from 0 to ${MAX_TIMEOUT_SECONDS}`, (value) => {
  const seconds = value === false ? 0 : p.number.read(value);
  return seconds !== undefined && seconds >= 0 && seconds <= MAX_TIMEOUT_SECONDS ? seconds : undefined;
}).default(120);
const off = switchParam.default(false);

/** The key in the job's memory for the interfaces whose states have had their turn. */
const SEEN = {};

interface Proposal extends GuardedChange {
  readonly changes: Dict;
  readonly warnings: readonly string[];
  readonly packages?: readonly string[];
}

/** As Salt lays it out: the lines keep whatever endings they have, and are joined by another. */
function showDiff(before: readonly string[], after: readonly string[]): string {
  const lines = unifiedDiff(before, after);
  return lines.map((line, index) => (index < 2 || line.startsWith('@@') ? line.slice(0, -1) : line)).join('\n');
}

function propose(context: StateContext, proposal: Proposal): Outcome | Plan {
  const { subject, steps, changes, warnings, packages = [] } = proposal;
  const upToDate = succeeded(`The configuration of ${subject} is up to date`);
  const answersForOthers = !context.state.isTest && hasUnattendedChanges(context.folders);
  if (steps.length === 0 && !answersForOthers) return { ...upToDate, warnings };
  return {
    comment: [`The configuration of ${subject} would change:`, ...[...changes.values()].map(str)].join('\n'),
    changes: context.state.isTest ? new Dict() : changes,
    warnings,
    async apply() {
      if (packages.length > 0) await callFunction(context, 'pkg.install', [], dict({ pkgs: [...packages] }));
      await changeSafely(context, proposal);
      if (steps.length === 0) return upToDate;
      // Refreshing tells the master, which only a confirmed change is sure to reach.
      if (!proposal.isPartial && (proposal.timeoutSeconds > 0 || !context.host.reachMaster))
        await context.host
          .refreshGrains()
          .catch((error) => context.log.warning(`Grains are stale: ${messageOf(error)}`));
      return succeeded(`The configuration of ${subject} was changed`, changes);
    },
  };
}

/** Whether a bridge, bond or team that includes this interface has yet to be set up in this run. */
function awaitsController({ state, job }: StateContext, name: string): boolean {
  const seen = (job.memory.get(SEEN) as Set<string> | undefined) ?? new Set<string>();
  if (!state.isTest) job.memory.set(SEEN, seen.add(name));
  const words = (low: Dict, ...keys: string[]) =>
    keys.flatMap((key) => asList(low.get(key))).flatMap((value) => str(value).split(/[\s,]+/));
  return state.allLow.some((low) => {
    const other = str(low.get('name') ?? '');
    if (low.get('state') !== 'network' || low.get('fun') !== 'managed' || other === name || seen.has(other))
      return false;
    return (
      words(low, 'ports', 'slaves').includes(name) ||
      words(state.low, 'bridge', 'master', 'team_master').includes(other)
    );
  });
}

const managed = defineState({
  name: 'network.managed',
  doc: 'Configures an interface and brings it up or down. It restores the previous configuration if no master answers afterwards.',
  example:
    'eth0:\n  network.managed:\n    - proto: static\n    - ipaddr: 192.0.2.10\n    - netmask: 255.255.255.0\n    - gateway: 192.0.2.1',
  params: {
    name: interfaceParam,
    enabled: switchParam.default(true),
    type: p.text.default('eth'),
    noifupdown: off,
    rollback_timeout,
    bypassfirewall: p.unsupported,
    settings: p.keywords,
  },
  async plan(context, args) {
    const { name, enabled } = args;
    if (!context.state.isTest) await awaitTurn(context);
    const provider = providerFor(context, name);
    const request = requestFor(provider, name, args.type, enabled, args.settings);
    const { before, after, files } = provider.writeInterface(request);
    const control = provider.control(name, request.type);
    const wasUp = provider.isActive(name);
    const acts = !args.noifupdown && control.start.length > 0 && (enabled !== wasUp || (enabled && files.length > 0));
    const notices = files.length > 0 && !enabled && !args.noifupdown ? control.disable : [];
    const describe = () =>
      before
        ? showDiff(shownInterface(context, before), shownInterface(context, after)) || 'Moved to another file.'
        : 'Added network interface.';
    const status = !enabled ? 'down' : wasUp ? 'restart to validate' : 'is up';
    const revive = () => (isUp(name) ? reviving(name, { withLeases: !before && control.restart.length === 0 }) : []);
    return propose(context, {
      subject: name,
      steps: acts
        ? [...control.stop, ...files, ...(enabled ? control.start : control.disable)]
        : [...files, ...notices],
      undo: acts ? [...control.stop, ...restoring(files), ...control.restart, ...revive()] : restoring(files),
      timeoutSeconds: args.rollback_timeout,
      isPartial: awaitsController(context, name),
      changes: dict({
        interface: files.length > 0 ? describe() : undefined,
        status: acts ? `Interface ${name} ${status}` : undefined,
      }),
      warnings: request.settings.unused(),
      packages: files.length > 0 ? (provider.missingPackages?.(request) ?? []) : [],
    });
  },
});

const routes = defineState({
  name: 'network.routes',
  doc: "Sets an interface's static routes, and restores the previous ones if no master answers afterwards.",
  example:
    'eth0-routes:\n  network.routes:\n    - name: eth0\n    - routes:\n      - ipaddr: 10.2.0.0/16\n        gateway: 192.0.2.1',
  params: { name: interfaceParam, routes: p.list, require_reboot: off, rollback_timeout },
  async plan(context, args) {
    const { name } = args;
    if (!context.state.isTest) await awaitTurn(context);
    const provider = providerFor(context, name);
    const { routes: wanted, warnings } = readRoutes(name, args.routes);
    if (context.state.isTest && provider.keepsRoutesWithInterface && !provider.readInterface(name))
      return {
        comment: `The routes would be added once ${name} is configured`,
        changes: new Dict(),
        apply: () => succeeded(''),
      };
    const { before, after, files } = provider.writeRoutes(name, wanted);
    const live =
      files.length > 0 && !args.require_reboot && provider.isActive(name) && provider.switchRoutes(name, wanted);
    const diff = before
      ? showDiff(shownLines(context, before), shownLines(context, after))
      : `Added interface ${name} routes.`;
    return propose(context, {
      subject: `the routes of ${name}`,
      steps: live ? [...live.before, ...files, ...live.after] : files,
      undo: [...restoring(files), ...(live ? [...live.undo, ...reviving(name, { withLeases: false })] : [])],
      timeoutSeconds: args.rollback_timeout,
      changes: dict({ network_routes: diff }),
      warnings,
    });
  },
});

const system = defineState({
  name: 'network.system',
  doc: "Sets the host's global network settings, and restores the previous ones if no master answers afterwards.",
  example: 'system:\n  network.system:\n    - hostname: web1.example.com\n    - apply_hostname: True',
  params: { name: p.text, apply_hostname: off, require_reboot: off, rollback_timeout, settings: p.keywords },
  async plan(context, args) {
    if (!context.state.isTest) await awaitTurn(context);
    const settings = new Settings('network.system', args.settings);
    const { before, after, files } = writeSystem(context, settings, args.apply_hostname);
    const rename = args.apply_hostname ? renameHost(settings.text('hostname')!) : [];
    // On Debian none of these settings needs a restart.
    const restart =
      files.length > 0 && !args.require_reboot && familyOf(context) === 'RedHat' ? restartingAll(context) : [];
    const written = [...files, ...rename.filter((step): step is FileStep => 'path' in step)];
    const diff = before
      ? showDiff(shownLines(context, before), shownLines(context, after))
      : 'Added global network settings.';
    return propose(context, {
      subject: 'the network',
      steps: [...files, ...rename, ...restart],
      undo: [...restoring(written), ...(rename.length > 0 ? [run('hostname', hostname())] : []), ...restart],
      timeoutSeconds: args.rollback_timeout,
      changes: dict({ network_settings: diff || 'Applied the host name.' }),
      warnings: settings.unused(),
    });
  },
});

export const states = [managed, routes, system];
