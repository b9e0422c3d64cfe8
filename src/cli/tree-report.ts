// Prints what `brine-doctor tree` has found.
import type { FindingKind, TreeFinding } from '../doctor/tree/findings.ts';
import type { TreeReport } from '../doctor/tree/index.ts';
import { type Dict, dict } from '../lang/values.ts';
import { say } from './streams.ts';

const HEADINGS: Readonly<Record<FindingKind, string>> = {
  unjudged: 'Not judged without rendering',
  elsewhere: 'Only for systems that have no Brine minion',
  mistake: 'Likely mistakes',
  unsupported: 'Brine cannot run',
};

const ofKind = ({ findings }: TreeReport, kind: FindingKind) => findings.filter((each) => each.kind === kind);
const counted = (count: number, one: string) => `${count} ${one}${count === 1 ? '' : 's'}`;

export const isClean = (report: TreeReport) =>
  ofKind(report, 'unsupported').length + ofKind(report, 'mistake').length === 0;

function verdictOf(report: TreeReport): string {
  const [unsupported, mistakes, unjudged] = (['unsupported', 'mistake', 'unjudged'] as const).map(
    (kind) => ofKind(report, kind).length,
  );
  const outcome = isClean(report)
    ? 'Clean: nothing unsupported and no likely mistake'
    : `Not clean: ${counted(unsupported!, 'unsupported use')} and ${counted(mistakes!, 'likely mistake')}`;
  return `${outcome} in ${counted(report.slsFiles, 'SLS file')}; ${counted(unjudged!, 'place')} not judged.`;
}

export function reportData(report: TreeReport): Dict {
  const findings = report.findings.map((finding) => dict({ ...finding }));
  return dict({ ok: isClean(report), verdict: verdictOf(report), sls_files: report.slsFiles, findings });
}

function printTopics(findings: readonly TreeFinding[]): void {
  for (const topic of new Set(findings.map((each) => each.topic))) {
    const [first, ...more] = findings.filter((each) => each.topic === topic);
    say(`  ${first!.file}:${first!.line}${more.length > 0 ? ` and ${more.length} more` : ''}: ${topic}`);
  }
}

/** What matters most comes last, next to the verdict. */
export function printReport(report: TreeReport, showsAll: boolean): void {
  for (const [kind, heading] of Object.entries(HEADINGS) as [FindingKind, string][]) {
    const findings = ofKind(report, kind);
    if (findings.length === 0) continue;
    const isBrief = !showsAll && (kind === 'unjudged' || kind === 'elsewhere');
    say(`${heading}${isBrief ? ' (--all lists each)' : ''}:`);
    if (isBrief) printTopics(findings);
    else
      for (const { file, line, message } of findings) say(`  ${`${file}:${line}: ${message}`.replaceAll('\n', '\\n')}`);
    say('');
  }
  say(verdictOf(report));
}
