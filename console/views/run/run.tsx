import { useMemo, useState } from 'preact/hooks';
import { api, ApiError, freshKey } from '../../lib/api.ts';
import { commandLine, isTargetKind, type Request, targetOf } from '../../lib/command-line.ts';
import { href, navigate, useQuery } from '../../lib/router.ts';
import { counted, duration } from '../../lib/text.ts';
import { useAction } from '../../lib/use-action.ts';
import { useLive } from '../../lib/use-live.ts';
import { Command } from '../../parts/command.tsx';
import { Loaded, Problem } from '../../parts/notices.tsx';
import { Page } from '../../parts/page.tsx';
import { TargetField } from '../../parts/target-field.tsx';
import { BLANK, type Draft, readDraft, settlesTest, USUAL_TTL } from './draft.ts';
import { argumentSuggestions, Help, useDeclarations } from './help.tsx';
import { Matched } from './preview.tsx';
import { type Start, startFromFleet, startFromJob } from './start.ts';
import { SuggestField } from './suggest.tsx';

/** A longer one makes a URL that servers and proxies refuse. */
const MAX_TARGET_IN_URL = 2000;

const TTLS = new Map([
  [USUAL_TTL, '1 minute'],
  [900, '15 minutes'],
  [3600, '1 hour'],
  [86_400, '24 hours'],
]);

function Form({ initial, startsForReal = false, note }: Start) {
  const [[draft, setDraft], [isForReal, setForReal], [, changeQuery]] = [
    useState(initial),
    useState(startsForReal),
    useQuery(),
  ];
  const change = (changes: Partial<Draft>) => {
    const changed = { ...draft, ...changes };
    setDraft(changed);
    // Arguments can be secrets, so they stay out of the URL and the browser's history.
    const isShort = changed.target.length < MAX_TARGET_IN_URL;
    changeQuery({ target: isShort ? changed.target : '', kind: changed.kind, function: changed.function });
  };
  const [{ request: typed, words, problems }, fun] = [readDraft(draft), draft.function.trim()];
  const help = useDeclarations(fun);
  const example = help.declaration?.example.replace(/^\S+ ?/, '');
  const offersDryRun = help.declaration?.has_dry_run === true && !settlesTest(words, help.declaration.parameters);
  const isDryRun = offersDryRun && !isForReal;
  const request: Request | undefined = typed && { ...typed, words: isDryRun ? [...words, 'test=True'] : words };

  const target = targetOf(draft.target, draft.kind);
  const asked = { ...target, function: request?.function, words: request?.words };
  const preview = useLive(
    asked,
    async (signal) => (asked.target ? api('previewJob', {}, { body: asked, signal }) : null),
    { everyMs: 5000, delayMs: 200 },
  );
  // Nothing is sent before the reader has been shown where it goes, and whether a dry run is on offer.
  const matched =
    preview.isCurrent && help.live.isCurrent && help.live.data && !preview.data?.refusal
      ? (preview.data?.matched ?? 0)
      : 0;

  // A job whose reply was lost is the same job when it is sent again.
  const [idempotencyKey, action] = [useMemo(freshKey, [JSON.stringify(request)]), useAction()];
  const submit = async (body: Request) => {
    const { jid } = await api(
      'submitJob',
      {},
      { body: { ...body, target: body.target_type === 'list' ? body.target.split(',') : body.target }, idempotencyKey },
    );
    if (jid === null) throw new Error('no minion matches any more, so no job was made');
    navigate(href(['jobs', jid], { tab: isDryRun ? 'changes' : '' }));
  };
  const isUnsure = action.error instanceof ApiError && action.error.isPassing;
  const verb = isDryRun ? 'Dry run' : offersDryRun ? 'Apply' : 'Run';
  return (
    <div class="columns">
      <div>
        <form
          class="panel padded run"
          onSubmit={(event) => {
            event.preventDefault();
            if (request && matched > 0) void action.run(() => submit(request));
          }}
        >
          <div>
            <label for="target">Target</label>
            <TargetField target={draft.target} kind={draft.kind} change={change} />
            {note && draft.target === initial.target && <p class="dim remark">{note}</p>}
          </div>
          <div>
            <label for="function">Function</label>
            <SuggestField
              id="function"
              placeholder="state.apply"
              value={draft.function}
              suggestions={help.suggestions}
              change={(text) => change({ function: text })}
            />
            <Problem of={problems.function} />
          </div>
          <div>
            <label for="arguments">Arguments</label>
            <SuggestField
              id="arguments"
              placeholder={example ? `For example: ${example}` : 'Quoted as in a shell'}
              value={draft.arguments}
              suggestions={argumentSuggestions(help.declaration, draft.arguments, words)}
              change={(text) => change({ arguments: text })}
            />
            <Problem of={problems.arguments} />
          </div>
          <div class="pair">
            <label>
              Batch
              <input
                placeholder="All at once"
                value={draft.batch}
                onInput={({ currentTarget }) => change({ batch: currentTarget.value })}
              />
            </label>
            <label>
              Start within
              <select value={draft.ttl} onChange={({ currentTarget }) => change({ ttl: Number(currentTarget.value) })}>
                {[...new Set([...TTLS.keys(), initial.ttl])].map((seconds) => (
                  <option value={seconds}>{TTLS.get(seconds) ?? duration(seconds * 1000)}</option>
                ))}
              </select>
            </label>
          </div>
          <Problem of={problems.batch} />
          {offersDryRun && (
            <div class="pair" role="radiogroup" aria-label="Mode">
              {[false, true].map((real) => (
                <label class="choice">
                  <input type="radio" name="mode" checked={real === isForReal} onChange={() => setForReal(real)} />
                  <strong>{real ? 'Apply' : 'Dry run'}</strong>
                  <span class="dim">{real ? 'Makes the changes' : 'Shows what would change'}</span>
                </label>
              ))}
            </div>
          )}
          {request && <Command line={commandLine(request)} />}
          <Problem of={preview.data?.refusal} />
          <Problem
            of={
              isUnsure
                ? 'no reply came, so the job may have been stored. Sending it again unchanged cannot run it twice'
                : action.error
            }
          />
          <div>
            <button class="primary" disabled={!request || matched === 0} aria-busy={action.isBusy}>
              {request && matched > 0 ? `${verb} on ${counted(matched, 'minion')}` : verb}
            </button>
          </div>
        </form>
      </div>
      <div>
        <Matched
          live={preview}
          everyOne={
            draft.target.length < MAX_TARGET_IN_URL
              ? href(['fleet'], { target: draft.target, kind: draft.kind })
              : undefined
          }
        />
        <Help typed={fun} of={help} />
      </div>
    </div>
  );
}

function Prefilled({ read }: { read: (signal: AbortSignal) => Promise<Start> }) {
  const live = useLive('start', read, { everyMs: Infinity });
  return <Loaded live={live}>{(start) => <Form {...start} />}</Loaded>;
}

export function Run() {
  const [{ again, apply, listed, target = '', kind, function: fun = '' }] = useQuery();
  const jid = apply ?? again;
  return (
    <Page title="Run">
      {jid ? (
        <Prefilled key={`${jid} ${apply}`} read={(signal) => startFromJob(jid, apply !== undefined, signal)} />
      ) : listed ? (
        <Prefilled key={listed} read={(signal) => startFromFleet(listed, signal)} />
      ) : (
        <Form initial={{ ...BLANK, target, function: fun, kind: isTargetKind(kind) ? kind : 'compound' }} />
      )}
    </Page>
  );
}
