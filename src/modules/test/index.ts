export { functions } from './functions.ts';
export { states } from './states.ts';

export const notes = ['`deprecation_warning`, `module_report`, `not_loaded`, `stack` and `tty` are not supported.'];
