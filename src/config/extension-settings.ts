// The settings for a tree's own code. docs/extensions.md describes them.
import { amount, flag, mapping, optionalText, text, texts } from './setting-kinds.ts';

export const EXTENSION_SETTINGS = {
  autoload_dynamic_modules: flag(true),
  clean_dynamic_modules: flag(true),
  extmod_whitelist: mapping,
  extmod_blacklist: mapping,
  extension_modules: optionalText,
  module_dirs: texts([]),
  states_dirs: texts([]),
  grains_dirs: texts([]),
  utils_dirs: texts([]),
  pillar_dirs: texts([]),
  runner_dirs: texts([]),
  beacons_dirs: texts([]),
  returner_dirs: texts([]),
  extension_python: text('python3'),
  extension_timeout: amount(3600),
  extension_load_timeout: amount(30),
} as const;
