// The built-in modules. Each loads on first use, since start-up is most of what a quick job costs.
import type { ModuleLoaders } from '../contract/registry.ts';

export const builtInModules: ModuleLoaders = {
  alternatives: () => import('./alternatives/index.ts'),
  cmd: () => import('./cmd/index.ts'),
  config: () => import('./config/index.ts'),
  defaults: () => import('./defaults/index.ts'),
  dnsutil: () => import('./dnsutil/index.ts'),
  grains: () => import('./grains/index.ts'),
  group: () => import('./group/index.ts'),
  hashutil: () => import('./hashutil/index.ts'),
  http: () => import('./http/index.ts'),
  log: () => import('./log/index.ts'),
  match: () => import('./match/index.ts'),
  mine: () => import('./mine/index.ts'),
  pillar: () => import('./pillar/index.ts'),
  pkg: () => import('./pkg/index.ts'),
  random: () => import('./random/index.ts'),
  service: () => import('./service/index.ts'),
  slsutil: () => import('./slsutil/index.ts'),
  state: () => import('./state/index.ts'),
  test: () => import('./test/index.ts'),
  user: () => import('./user/index.ts'),
};
