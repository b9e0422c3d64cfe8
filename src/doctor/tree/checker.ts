import type { Config } from '../../config/load.ts';
import type { Features } from './features.ts';
import type { Findings } from './findings.ts';

/** What every part of the check of a tree is given. */
export interface Checker {
  readonly config: Config;
  readonly features: Features;
  readonly findings: Findings;
}
