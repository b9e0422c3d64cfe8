import { roleStates } from '../postgres/role-states.ts';

export const states = roleStates('group');
