import { applyFunctions } from './apply.ts';
import { controlFunctions } from './control.ts';
import { inlineFunctions } from './inline.ts';
import { requestFunctions } from './requests.ts';
import { showFunctions } from './show.ts';

export const functions = [
  ...applyFunctions,
  ...inlineFunctions,
  ...showFunctions,
  ...controlFunctions,
  ...requestFunctions,
];

export const notes = ['`event` and `orchestrate` are runners only, and `pkg` is not supported.'];
