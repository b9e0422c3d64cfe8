// The built-in modules. Each loads on first use, since start-up is most of what a quick job costs.
import type { ModuleLoaders } from '../contract/registry.ts';

export const builtInModules: ModuleLoaders = {
  cmd: () => import('./cmd/index.ts'),
  config: () => import('./config/index.ts'),
  defaults: () => import('./defaults/index.ts'),
  grains: () => import('./grains/index.ts'),
  hashutil: () => import('./hashutil/index.ts'),
  log: () => import('./log/index.ts'),
  match: () => import('./match/index.ts'),
  pillar: () => import('./pillar/index.ts'),
  random: () => import('./random/index.ts'),
  slsutil: () => import('./slsutil/index.ts'),
  state: () => import('./state/index.ts'),
  test: () => import('./test/index.ts'),
};
