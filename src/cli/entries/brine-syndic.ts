import { runUnsupported } from '../command.ts';

await runUnsupported('brine-syndic', 'Syndics are not supported in this release.');
