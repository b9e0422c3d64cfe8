import { switchStates } from '../apache/switches.ts';

export const states = switchStates('conf');
