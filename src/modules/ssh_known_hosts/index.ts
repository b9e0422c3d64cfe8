// The host keys that a user, or the whole machine, trusts.
import { defineState, type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import {
  checkWanted,
  describeHostKeys,
  hostParams,
  hostStatus,
  replaceHostLines,
  storedKeys,
  storeHost,
} from '../ssh/known-hosts.ts';

const whose = { name: p.text, user: textOrNothing };

export const states: StateDeclaration[] = [
  defineState({
    name: 'ssh_known_hosts.present',
    doc: "Stores a host's key: the one given, or the one that the server offers. Without user, for the whole machine.",
    example:
      'git.example.com:\n  ssh_known_hosts.present:\n    - user: deploy\n    - enc: ssh-ed25519\n    - key: AAAAC3NzaC1lZDI1NTE5',
    params: { ...whose, ...hostParams },
    plan(context, args) {
      const host = { ...args, hostname: args.name };
      const warnings = checkWanted(host);
      const known = { ...succeeded(`The key of ${args.name} is already known`), warnings };
      const asksServer = !args.key && !args.fingerprint && !context.state.isTest;
      if (hostStatus(storedKeys(host), host) === 'exists' && !asksServer) return known;
      return {
        comment: `The key of ${args.name} would be stored`,
        warnings,
        changes: new Dict(),
        async apply() {
          const change = await storeHost(context, host);
          return change ? succeeded(`Stored the key of ${args.name}`, dict(change)) : succeeded(known.comment);
        },
      };
    },
  }),
  defineState({
    name: 'ssh_known_hosts.absent',
    doc: "Removes a host's keys.",
    example: 'old.example.com:\n  ssh_known_hosts.absent:\n    - user: deploy',
    params: { ...whose, config: hostParams.config, port: hostParams.port },
    plan(_, args) {
      const host = { ...args, hostname: args.name };
      const old = describeHostKeys(storedKeys(host));
      if (old === null) return succeeded(`No key of ${args.name} is known`);
      return {
        comment: `The keys of ${args.name} would be removed`,
        changes: new Dict(),
        apply() {
          replaceHostLines(host);
          return succeeded(`Removed the keys of ${args.name}`, dict({ old, new: null }));
        },
      };
    },
  }),
];

export const notes = [
  'Give `key` or `fingerprint`. With both, the key is stored, with a warning if they disagree. With neither, ' +
    'every run asks the server with `ssh-keyscan` and trusts the answer, also when the key has changed.',
  "`fingerprint` is hexadecimal with colons, in `fingerprint_hash_type` (sha256), or OpenSSH's `SHA256:...`.",
  'Unlike Salt: only the key that has the fingerprint is stored; only the new line is hashed; `port` works with ' +
    "`hash_known_hosts`; and the machine's file is created readable by all.",
];
