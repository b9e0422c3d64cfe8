// Compares the Salt release that Brine follows with another, by code name.
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';

const RELEASES = new Map(
  Object.entries({
    hydrogen: '2014.1',
    helium: '2014.7',
    lithium: '2015.5',
    beryllium: '2015.8',
    boron: '2016.3',
    carbon: '2016.11',
    nitrogen: '2017.7',
    oxygen: '2018.3',
    fluorine: '2019.2',
    neon: '3000',
    sodium: '3001',
    magnesium: '3002',
    aluminium: '3003',
    silicon: '3004',
    phosphorus: '3005',
    sulfur: '3006',
    chlorine: '3007',
    argon: '3008',
    potassium: '3009',
    calcium: '3010',
  }),
);

const COMPARISONS = [
  ['equal', 0, 'is'],
  ['greater_than', 1, 'is later than'],
  ['less_than', -1, 'is earlier than'],
] as const;

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'salt_version.get_release_number',
    doc: 'The number of the Salt release with a code name, or None.',
    example: 'salt_version.get_release_number Sulfur',
    readOnly: true,
    params: { name: p.text },
    run: (_context, { name }) => RELEASES.get(name.toLowerCase()) ?? null,
  }),
  ...COMPARISONS.map(([fun, sign, words]) =>
    defineFunction({
      name: `salt_version.${fun}`,
      doc: `Whether the release in the saltversion grain ${words} the one with a code name.`,
      example: `salt_version.${fun} Sodium`,
      readOnly: true,
      params: { name: p.text },
      run({ grains }, { name }) {
        const own = parseInt(str(grains.get('saltversion') ?? ''), 10);
        return Math.sign(own - parseInt(RELEASES.get(name.toLowerCase()) ?? '', 10)) === sign;
      },
    }),
  ),
];
