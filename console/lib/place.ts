// Where the console is served, which `root_prefix` decides.
export const BASE = new URL('..', import.meta.url).pathname.replace(/\/$/, '');
export const API = BASE.replace(/\/console$/, '/api/v1');
