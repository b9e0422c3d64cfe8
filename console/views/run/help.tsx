// Completion and help, from the declarations of the functions.
import { api } from '../../lib/api.ts';
import { oneLine } from '../../lib/text.ts';
import { useLive } from '../../lib/use-live.ts';
import type { Reply } from '../../lib/wire.ts';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { Panel } from '../../parts/page.tsx';
import type { Suggestion } from './suggest.tsx';

type Declaration = Reply<'listFunctions'>['functions'][number];

export function useDeclarations(typed: string) {
  const module = typed.includes('.') ? typed.split('.', 1)[0]! : '';
  const live = useLive(module, (signal) => api('listFunctions', { module }, { signal }), { everyMs: Infinity });
  const { modules = [], functions = [] } = live.data ?? {};
  const declaration = functions.find(({ name }) => name === typed);
  const offers: Suggestion[] = module
    ? functions.map(({ name, doc }) => ({ label: name, note: doc, text: name }))
    : modules.map((name) => ({ label: `${name}.`, note: '', text: `${name}.` }));
  return { live, declaration, suggestions: declaration ? [] : offers.filter(({ text }) => text.startsWith(typed)) };
}

/** The names that the word at the end could become. */
export function argumentSuggestions(
  declaration: Declaration | undefined,
  typed: string,
  words: readonly string[],
): Suggestion[] {
  const start = words.at(-1) ?? '';
  if (!declaration || !/^\w+$/.test(start) || !typed.endsWith(start)) return [];
  return declaration.parameters
    .filter(({ name, kind }) => name.startsWith(start) && kind !== 'rest' && kind !== 'keywords')
    .filter(({ name }) => !words.some((word) => word.startsWith(`${name}=`)))
    .map(({ name, expects }) => ({
      label: `${name}=`,
      note: expects,
      text: `${typed.slice(0, -start.length)}${name}=`,
    }));
}

function Declared({ of: { doc, example, parameters } }: { of: Declaration }) {
  return (
    <div class="padded stack">
      <p>{doc}</p>
      <p class="well code">{example}</p>
      <dl class="parameters">
        {parameters.map(({ name, kind, expects, required, default: usual }) => (
          <>
            <dt class="code">{kind === 'rest' ? `${name}…` : kind === 'keywords' ? 'NAME=…' : name}</dt>
            <dd class="dim">
              {kind === 'keywords' ? 'further named arguments' : expects}
              {required && <strong>, required</strong>}
              {usual !== null && `, ${usual} by default`}
            </dd>
          </>
        ))}
      </dl>
    </div>
  );
}

export function Help({
  typed,
  of: { live, declaration, suggestions },
}: {
  typed: string;
  of: ReturnType<typeof useDeclarations>;
}) {
  const isUnknown = live.isCurrent && typed !== '' && suggestions.length === 0;
  return (
    <Panel title={declaration?.name ?? 'Help'}>
      <Loaded live={live}>
        {() => {
          if (declaration) return <Declared of={declaration} />;
          if (isUnknown)
            return (
              <Empty title={`${oneLine(typed, 60)} is not built in`}>
                It runs only if your tree has an extension with that name.
              </Empty>
            );
          return <Empty title="Choose a function">Its arguments and an example appear here.</Empty>;
        }}
      </Loaded>
    </Panel>
  );
}
