// Questions about services.
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { fnmatch, hasGlobCharacters } from '../../lang/fnmatch.ts';
import { Dict } from '../../lang/values.ts';
import { serviceManager } from './managers.ts';

const question = (name: string, doc: string, ask: 'isAvailable' | 'isEnabled', wanted: boolean) =>
  defineFunction({
    name: `service.${name}`,
    doc,
    example: `service.${name} sshd`,
    params: { name: p.text },
    run: async (context, args) => (await serviceManager(context)[ask](args.name)) === wanted,
  });

export const functions: FunctionDeclaration[] = [
  question('available', 'Whether a service exists.', 'isAvailable', true),
  question('missing', 'Whether a service does not exist.', 'isAvailable', false),
  question('enabled', 'Whether a service starts at boot.', 'isEnabled', true),
  question('disabled', 'Whether a service does not start at boot.', 'isEnabled', false),
  defineFunction({
    name: 'service.get_all',
    doc: 'The names of all services.',
    example: 'service.get_all',
    params: {},
    run: (context) => serviceManager(context).names(),
  }),
  defineFunction({
    name: 'service.status',
    doc: 'Whether a service is running. A glob gives a dict.',
    example: 'service.status sshd',
    params: { name: p.text, sig: p.unsupported },
    async run(context, { name }) {
      const manager = serviceManager(context);
      if (!hasGlobCharacters(name)) return manager.isRunning(name);
      const answers = new Dict();
      for (const each of await manager.names())
        if (fnmatch(each, name)) answers.set(each, await manager.isRunning(each));
      return answers;
    },
  }),
];
