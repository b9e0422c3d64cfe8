import { isTargetKind, TARGET_KINDS, type TargetKind } from '../lib/command-line.ts';

interface Props {
  readonly target: string;
  readonly kind: TargetKind;
  readonly change: (changes: { target: string } | { kind: TargetKind }) => void;
}

export function TargetField({ target, kind, change }: Props) {
  return (
    <div class="joined">
      <select
        aria-label="Kind of target"
        value={kind}
        onChange={({ currentTarget: { value } }) => isTargetKind(value) && change({ kind: value })}
      >
        {Object.entries(TARGET_KINDS).map(([name, [label]]) => (
          <option value={name}>{label}</option>
        ))}
      </select>
      <input
        id="target"
        class="code"
        aria-label="Target"
        data-search
        placeholder={TARGET_KINDS[kind][2]}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        value={target}
        onInput={({ currentTarget }) => change({ target: currentTarget.value })}
      />
    </div>
  );
}
