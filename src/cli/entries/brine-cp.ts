import { runUnsupported } from '../command.ts';

await runUnsupported('brine-cp', 'Copying files to minions is not supported in this release.');
