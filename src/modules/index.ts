// The built-in modules. Each loads on first use, since start-up is most of what a quick job costs.
import type { ModuleLoaders } from '../contract/registry.ts';

export const builtInModules: ModuleLoaders = {
  cmd: () => import('./cmd/index.ts'),
  match: () => import('./match/index.ts'),
  test: () => import('./test/index.ts'),
};
