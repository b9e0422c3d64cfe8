// A field that offers ways to go on. The arrow keys choose one, and Enter or Tab takes it.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

export interface Suggestion {
  readonly label: string;
  readonly note: string;
  /** The whole text of the field once it is taken. */
  readonly text: string;
}

interface Props {
  readonly id: string;
  readonly value: string;
  readonly placeholder: string;
  readonly suggestions: readonly Suggestion[];
  readonly change: (text: string) => void;
}

export function SuggestField({ id, value, placeholder, suggestions, change }: Props) {
  const [[isWanted, setWanted], [active, setActive]] = [useState(false), useState(-1)];
  const [field, list] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLUListElement>(null)];
  const isOpen = isWanted && suggestions.length > 0;
  useLayoutEffect(() => list.current?.children[active]?.scrollIntoView({ block: 'nearest' }), [active]);
  const edit = (text: string) => {
    setActive(-1);
    setWanted(true);
    change(text);
  };
  const press = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const chosen = isOpen ? suggestions[active] : undefined;
    if (event.isComposing) return;
    if (step && suggestions.length > 0 && !value.includes('\n')) {
      setWanted(true);
      setActive(Math.max(0, Math.min(suggestions.length - 1, active + step)));
    } else if (chosen && (event.key === 'Enter' || event.key === 'Tab')) edit(chosen.text);
    else if (event.key === 'Enter' && !event.shiftKey) {
      // While there is something to choose, Enter must not run what is half typed.
      if (!isOpen) field.current?.form?.requestSubmit();
      setWanted(false);
    } else if (event.key === 'Escape') setWanted(false);
    else return;
    event.preventDefault();
  };
  return (
    <div class="suggesting">
      <textarea
        ref={field}
        id={id}
        class="code"
        rows={Math.min(8, value.split('\n').length)}
        aria-autocomplete="list"
        aria-controls={`${id}-list`}
        aria-activedescendant={isOpen && active >= 0 ? `${id}-${active}` : undefined}
        autocapitalize="off"
        spellcheck={false}
        placeholder={placeholder}
        value={value}
        onInput={({ currentTarget }) => edit(currentTarget.value)}
        onKeyDown={press}
        onBlur={() => setWanted(false)}
      />
      {isOpen && (
        <ul ref={list} id={`${id}-list`} role="listbox" tabIndex={-1} onMouseDown={(event) => event.preventDefault()}>
          {suggestions.map(({ label, note, text }, index) => (
            <li
              key={label}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === active}
              onClick={() => edit(text)}
            >
              <span class="code">{label}</span>
              <span class="dim">{note}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
