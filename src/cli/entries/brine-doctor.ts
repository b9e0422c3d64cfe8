// Finds out why a master or a minion on this host does not work.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Argument } from 'commander';
import type { Role } from '../../config/foreign.ts';
import { findConfigDir } from '../../config/load.ts';
import { type Finding, Walk } from '../../doctor/walk.ts';
import { Dict, dict } from '../../lang/values.ts';
import { type CommonFlags, configFor, EXIT, newCommand, runCommand } from '../command.ts';
import { addOutputOptions, type OutputFlags, outputOverrides, Printer } from '../printer.ts';
import { say } from '../streams.ts';

const ROLES = ['master', 'minion'] as const;

const command = newCommand('brine-doctor', 'Find out why a master or a minion on this host does not work.').addArgument(
  new Argument('[role]', 'what to examine; by default, each that is configured here').choices(ROLES),
);
addOutputOptions(command);

function configuredRoles({ configDir }: CommonFlags): Role[] {
  const has = (role: Role) =>
    [role, `${role}.d`].some((name) => existsSync(join(findConfigDir(role, configDir), name)));
  const found = ROLES.filter(has);
  return found.length > 0 ? found : ['minion'];
}

async function examine(role: Role, flags: CommonFlags): Promise<Finding[]> {
  const walk = new Walk();
  const examiner =
    role === 'master'
      ? (await import('../../doctor/master.ts')).examineMaster
      : (await import('../../doctor/minion.ts')).examineMinion;
  await walk.untilFailure(() => examiner(walk, () => configFor(role, flags)));
  return walk.findings;
}

function printTable(role: Role, findings: readonly Finding[]): void {
  say(`${role}:`);
  for (const { check, status, ms, detail, advice } of findings) {
    say(
      `  ${(status === 'ok' ? status : status.toUpperCase()).padEnd(8)}${check.padEnd(14)}${ms.toFixed(0).padStart(5)} ms  ${detail}`,
    );
    if (advice) say(`${' '.repeat(10)}${advice}`);
  }
}

await runCommand<CommonFlags & OutputFlags>(command, async (flags, [given]) => {
  const printer =
    flags.out === undefined && flags.outFile === undefined ? undefined : new Printer(outputOverrides(flags), flags);
  const report = new Dict();
  let isHealthy = true;
  for (const role of given ? [given as Role] : configuredRoles(flags)) {
    const findings = await examine(role, flags);
    const cause = findings.find(({ status }) => status === 'failed');
    isHealthy &&= !cause;
    if (!printer) printTable(role, findings);
    const checks = findings.map((finding) => dict({ ...finding }));
    report.set(role, dict({ ok: !cause, cause: cause ? dict({ ...cause }) : null, checks }));
  }
  await printer?.print(report);
  return isHealthy ? EXIT.ok : EXIT.failure;
});
