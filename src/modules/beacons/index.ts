// The minion's beacons. The daemon notices a change within a second.
import { brief } from '../../contract/brief.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { dumpYaml } from '../../lang/yaml/dump.ts';
import { carryOut, common, Editor, sharedFunctions, shown } from '../schedule/editing.ts';
import { beaconCheck, kindNames } from './kinds.ts';

const on = p.bool.default(true);
const named = { name: p.text, beacon_data: p.value, ...common };

export const functions = [
  ...sharedFunctions('beacons', 'beacon'),
  brief(
    'beacons.list return_yaml=False',
    'The beacons: from the settings, from pillar, and added since.',
    { return_yaml: on, include_pillar: on, include_opts: on },
    (context, { return_yaml, include_pillar, include_opts }) => {
      const { entries } = new Editor('beacons', context);
      const listed = [...entries.all()].filter(([name]) =>
        entries.fromPillar.has(name) ? include_pillar : include_opts,
      );
      return shown('beacons', new Dict(listed), return_yaml);
    },
  ),
  brief('beacons.list_available', 'The kinds of beacon.', { return_yaml: on }, async (context, { return_yaml }) => {
    const beacons = await kindNames(context);
    return return_yaml ? dumpYaml(dict({ beacons }), { flowStyle: false }) : beacons;
  }),
  brief("beacons.add memusage '[{percent: 90%}]'", 'Adds a beacon.', named, (context, { name, beacon_data, test }) => {
    const editor = new Editor('beacons', context);
    return carryOut(
      editor.get(name) === undefined ? editor.put(name, beacon_data, beaconCheck(context)) : editor.taken(name),
      test,
    );
  }),
  brief(
    "beacons.modify memusage '[{percent: 95%}]'",
    "Replaces a beacon's configuration.",
    named,
    (context, { name, beacon_data, test }) => {
      const editor = new Editor('beacons', context);
      return carryOut(
        editor.get(name) === undefined ? editor.missing(name) : editor.put(name, beacon_data, beaconCheck(context)),
        test,
      );
    },
  ),
  brief(
    'beacons.reset',
    'Takes back every change, so that the settings and pillar alone count.',
    common,
    (context, { test }) => {
      if (!test) new Editor('beacons', context).entries.reset();
      return dict({ result: true, comment: `The beacons ${test ? 'would be' : 'were'} reset` });
    },
  ),
];

export const notes = [
  'Changes are kept in `beacons.yaml` in the data folder, and outlast a restart; in Salt they need `beacons.save`.',
  '[Automation](../automation.md#beacons) describes each beacon.',
];
