import { runUnsupported } from '../command.ts';

await runUnsupported('brine-api', 'The REST API is not supported in this release.');
