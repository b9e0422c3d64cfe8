// The functions of `apache`.
import { worked } from '../../contract/attempt.ts';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import { which } from '../../system/which.ts';
import { isEnabled, type Kind, KINDS, nameParam, setEnabled } from './switches.ts';

async function control(context: Context, ...words: string[]): Promise<string> {
  return outputOf(await runTool(context, [which('apache2ctl') ?? 'apachectl', ...words]), 'cmd.exit_status');
}

function switchFunctions(kind: Kind): FunctionDeclaration[] {
  const { word, example } = KINDS[kind];
  const params = { [kind]: nameParam };
  const title = kind[0]!.toUpperCase() + kind.slice(1);
  const toggle = (enables: boolean) => {
    const verb = enables ? 'Enable' : 'Disable';
    return brief(
      `apache.a2${enables ? 'en' : 'dis'}${kind} ${example}`,
      `${verb}s a ${word}, on Debian.`,
      params,
      async (context, args) => {
        const name = args[kind]!;
        const isDone = await worked(context, () => setEnabled(context, kind, name, enables));
        const Status = `${title} ${name} ${isDone ? `${verb.toLowerCase()}d` : 'Not found'}`;
        return dict({ Name: `Apache2 ${verb} ${title}`, [title]: name, Status });
      },
    );
  };
  return [
    brief(`apache.check_${kind}_enabled ${example}`, `Whether a ${word} is enabled, on Debian.`, params, (_, args) =>
      isEnabled(kind, args[kind]!),
    ),
    toggle(true),
    toggle(false),
  ];
}

export const functions: FunctionDeclaration[] = [
  ...(['mod', 'site', 'conf'] as const).flatMap(switchFunctions),
  brief(
    'apache.version',
    "The server's version.",
    {},
    async (context) => /: (.*)/.exec(await control(context, '-v'))?.[1] ?? '',
  ),
  brief('apache.modules', 'The static and the shared modules that are loaded.', {}, async (context) => {
    const rows = Array.from((await control(context, '-M')).matchAll(/^ (\S+) \((\w+)\)$/gm));
    return new Dict(
      ['static', 'shared'].map((kind) => [kind, rows.filter((row) => row[2] === kind).map((row) => row[1]!)]),
    );
  }),
  brief(
    'apache.signal graceful',
    'Passes a command to apachectl.',
    { signal: p.oneOf('start', 'stop', 'restart', 'graceful', 'graceful-stop', 'configtest') },
    async (context, { signal }) => (await control(context, signal)).trim() || `apachectl ${signal} succeeded`,
  ),
];
