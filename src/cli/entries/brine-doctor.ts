// Finds out why a master or a minion on this host does not work, and whether a tree will run.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Argument } from 'commander';
import type { Role } from '../../config/foreign.ts';
import { findConfigDir } from '../../config/load.ts';
import { type Finding, Walk } from '../../doctor/walk.ts';
import { Dict, dict } from '../../lang/values.ts';
import { type CommonFlags, configFor, EXIT, newCommand, runCommand } from '../command.ts';
import { addOutputOptions, type OutputFlags, outputOverrides, Printer } from '../printer.ts';
import { say, writeFully } from '../streams.ts';

const ROLES = ['master', 'minion'] as const;

const CHORES = `
Also:
  brine-doctor tree [DIR...]     list what Brine cannot run in a tree, and likely mistakes; DIR replaces file_roots
  brine-doctor aliases DIR       make salt, salt-call and the rest in DIR, as links to Brine's commands
  brine-doctor links DIR         make brine, brine-call and the rest there, for the single executable
  brine-doctor completion SHELL  print the completion script for bash or zsh`;

const command = newCommand('brine-doctor', 'Find out why a master or a minion on this host does not work.')
  .addArgument(
    new Argument('[subject]', 'what to examine or do; by default, examine each role that is configured here').choices([
      ...ROLES,
      'tree',
      'aliases',
      'links',
      'completion',
    ]),
  )
  .argument('[operand...]')
  .option(
    '--pillar-root <folder>',
    'with tree: check this pillar, not that of pillar_roots; may be repeated',
    (folder, earlier: string[] = []) => [...earlier, folder],
  )
  .option('--all', 'with tree: also list each place that was not judged')
  .option('--remove', 'with aliases or links: take them away again')
  .addHelpText('after', CHORES);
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

async function makeLinks(kind: 'aliases' | 'links', folder: string | undefined, shouldRemove = false): Promise<number> {
  if (!folder) return command.error(`error: give the folder, as in 'brine-doctor ${kind} /usr/local/bin'`);
  const { COMMAND_NAMES, manageLinks } = await import('../links.ts');
  manageLinks(COMMAND_NAMES[kind], folder, new URL('../bin', import.meta.url), shouldRemove);
  return EXIT.ok;
}

async function printCompletion(shell = ''): Promise<number> {
  const script = (await import('../completion-scripts.ts')).COMPLETION_SCRIPTS.get(shell);
  if (!script) return command.error('error: give the shell, which is bash or zsh');
  writeFully(1, script);
  return EXIT.ok;
}

type Flags = CommonFlags & OutputFlags & { remove?: boolean; all?: boolean; pillarRoot?: string[] };

function printerFor(flags: Flags): Printer | undefined {
  return flags.out === undefined && flags.outFile === undefined
    ? undefined
    : new Printer(outputOverrides(flags), flags);
}

async function examineTree(fileRoots: string[], flags: Flags): Promise<number> {
  const printer = printerFor(flags);
  const { checkTree } = await import('../../doctor/tree/index.ts');
  const { isClean, printReport, reportData } = await import('../tree-report.ts');
  const { configDir, pillarRoot: pillarRoots = [] } = flags;
  const report = await checkTree({ configDir, roles: configuredRoles(flags), fileRoots, pillarRoots });
  if (printer) await printer.print(reportData(report));
  else printReport(report, flags.all === true);
  return isClean(report) ? EXIT.ok : EXIT.failure;
}

await runCommand<Flags>(command, async (flags, [given, ...operands]) => {
  if (given === 'tree' && !flags.remove) return examineTree(operands, flags);
  if (given !== 'tree' && (flags.all || flags.pillarRoot))
    return command.error('error: --all and --pillar-root go with tree');
  const [operand, surplus] = operands;
  if (surplus !== undefined) return command.error(`error: too many arguments for '${given}'`);
  if (given === 'aliases' || given === 'links') return makeLinks(given, operand, flags.remove);
  if (flags.remove) return command.error('error: --remove goes with aliases or links');
  if (given === 'completion') return printCompletion(operand);
  if (operand !== undefined) return command.error(`error: '${given}' takes no further argument`);
  const printer = printerFor(flags);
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
