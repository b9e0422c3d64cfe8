import { defineFunction, type Module } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';

function finger(name: string, of: 'minion' | 'master', doc: string) {
  return defineFunction({
    name,
    doc,
    example: name,
    params: { hash_type: p.oneOf('sha256').optional() },
    readOnly: true,
    run: async ({ host }) => (await host.fingerprint(of)) ?? '',
  });
}

export const functions: Module['functions'] = [
  finger('key.finger', 'minion', "Show the fingerprint of this minion's key."),
  finger('key.finger_master', 'master', "Show the fingerprint of the master's key that this minion trusts."),
];
