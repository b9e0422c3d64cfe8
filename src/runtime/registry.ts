import { setting } from '../config/settings.ts';
import { type ModuleLoaders, Registry } from '../contract/registry.ts';
import type { Dict } from '../lang/values.ts';
import { builtInModules } from '../modules/index.ts';

/** The built-in modules, less those that `disable_modules` and `whitelist_modules` leave out. */
export function createRegistry(opts: Dict, more: ModuleLoaders = {}): Registry {
  const [disabled, only] = [setting(opts, 'disable_modules'), setting(opts, 'whitelist_modules')];
  const isEnabled = (name: string) => !disabled.includes(name) && (only.length === 0 || only.includes(name));
  return new Registry(
    Object.fromEntries(Object.entries({ ...builtInModules, ...more }).filter(([name]) => isEnabled(name))),
  );
}
