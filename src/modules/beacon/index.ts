// The states for beacons.
import { defineState, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict, equals } from '../../lang/values.ts';
import { beaconCheck, mergedConfig } from '../beacons/kinds.ts';
import { Editor, sharedStates } from '../schedule/editing.ts';

export const states = [
  ...sharedStates('beacons', 'beacon'),
  defineState({
    name: 'beacon.present',
    doc: 'Keeps a beacon configured with the other arguments.',
    example: 'memusage:\n  beacon.present:\n    - percent: 90%\n    - interval: 60',
    params: { name: p.text, save: p.notNeeded, enable: p.notNeeded, options: p.keywords },
    plan(context, { name, options }) {
      const editor = new Editor('beacons', context);
      const before = editor.get(name);
      if (before !== undefined && equals(mergedConfig(before), options))
        return succeeded(`The beacon ${name} is as it should be`);
      return editor.put(
        name,
        Array.from(options, (option) => new Dict([option])),
        beaconCheck(context),
      );
    },
  }),
];
