import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useAction } from '../lib/use-action.ts';
import { Problem } from './notices.tsx';

interface Props {
  readonly title: string;
  readonly verb: string;
  readonly isHarmful?: boolean;
  readonly act: () => Promise<unknown>;
  readonly close: () => void;
  readonly children: ComponentChildren;
}

/** Asks before something that cannot be taken back. The browser keeps the focus in it, and gives it back. */
export function Confirm({ title, verb, isHarmful, act, close, children }: Props) {
  const [dialog, action] = [useRef<HTMLDialogElement>(null), useAction()];
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const dismiss = () => dialog.current?.close();
  return (
    <dialog ref={dialog} aria-label={title} onClose={close}>
      <h2>{title}</h2>
      {children}
      <Problem of={action.error} />
      <div class="actions">
        <button onClick={dismiss}>Back</button>
        <button
          class={isHarmful ? 'danger' : 'primary'}
          aria-busy={action.isBusy}
          onClick={() => action.run(() => act().then(dismiss))}
        >
          {verb}
        </button>
      </div>
    </dialog>
  );
}
