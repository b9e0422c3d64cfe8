export { functions } from './functions.ts';
export { states } from './states.ts';
