import manifest from '../../package.json' with { type: 'json' };

export const BRINE_VERSION: string = manifest.version;
/** The release of Salt whose behaviour Brine follows. Formulas branch on it. */
export const SALT_VERSION = '3006.0';
