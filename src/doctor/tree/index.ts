// Checks a state tree, a pillar tree and the configuration. It runs nothing of theirs, and writes nothing.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Role } from '../../config/foreign.ts';
import { type Config, loadConfig } from '../../config/load.ts';
import { setting } from '../../config/settings.ts';
import { backendsOf } from '../../git/used.ts';
import { Dict, dict } from '../../lang/values.ts';
import { fileRoots, pillarRoots } from '../../runtime/roots.ts';
import { BrineError } from '../../system/failure.ts';
import { findExtensions } from './extensions.ts';
import { Features } from './features.ts';
import { Findings, type TreeFinding } from './findings.ts';
import { checkPillarTree } from './pillar-tree.ts';
import { checkPython } from './python.ts';
import { Reader, shownPath } from './reader.ts';
import { checkConfig } from './settings.ts';
import { checkStateTree } from './state-tree.ts';

export interface TreeRequest {
  readonly configDir: string | undefined;
  /** The first one's roots and settings apply to the trees. */
  readonly roles: readonly Role[];
  /** Each, unless it is empty, replaces the setting. */
  readonly fileRoots: readonly string[];
  readonly pillarRoots: readonly string[];
}

export interface TreeReport {
  readonly slsFiles: number;
  readonly findings: readonly TreeFinding[];
}

function overridesOf({ fileRoots: states, pillarRoots: pillar }: TreeRequest): Dict {
  for (const folder of [...states, ...pillar])
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      throw new BrineError('argument.invalid', `${folder} is not a folder`);
  const rootsOf = (folders: readonly string[]) =>
    folders.length > 0 ? dict({ base: folders.map((each) => resolve(each)) }) : undefined;
  return dict({
    file_roots: rootsOf(states),
    pillar_roots: rootsOf(pillar),
    fileserver_backend: states.length > 0 ? ['roots'] : undefined,
  });
}

export async function checkTree(request: TreeRequest): Promise<TreeReport> {
  const findings = new Findings();
  const configs = request.roles.map((role) =>
    loadConfig(role, request.configDir, overridesOf(request), (name, error) =>
      findings.refusal({ file: role, line: 1 }, `setting ${name}`, error),
    ),
  );
  const config: Config = configs[0]!;
  const { opts } = config;
  const roots = fileRoots(opts, { confine: config.role === 'master' });
  const features = await Features.load(await findExtensions(configs, roots, findings), findings);
  const checker = { config, features, findings };

  const hasGitPillar = setting(opts, 'ext_pillar').some((entry) => entry instanceof Dict && entry.has('git'));
  const [states, pillar] = [
    new Reader(checker, roots, backendsOf(opts).includes('gitfs')),
    new Reader(checker, pillarRoots(opts), hasGitPillar),
  ];
  const slsFiles = (await checkPillarTree(checker, pillar)) + (await checkStateTree(checker, states, pillar.scanned));
  // A folder of extensions alone can be judged, unless the states that use them are in git.
  if (slsFiles === 0 && (states.isPartial || features.extensions.length === 0)) {
    const folders = [...setting(opts, 'file_roots').values()].flat().join(', ');
    const advice = states.isPartial
      ? 'Git remotes are not fetched: give the folder of a checkout.'
      : "Give the tree's folder.";
    throw new BrineError('argument.invalid', `there is no SLS file in ${folders || 'file_roots'}. ${advice}`);
  }
  for (const { isPython, path, text } of features.extensions) if (isPython) checkPython(checker, shownPath(path), text);
  for (const each of configs) checkConfig(checker, states, each);
  return { slsFiles, findings: findings.sorted() };
}
