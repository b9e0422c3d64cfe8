import { useRef, useState } from 'preact/hooks';

export function Command({ line }: { line: string }) {
  const [[copied, setCopied], code] = [useState(''), useRef<HTMLElement>(null)];
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(line);
      setCopied(line);
    } catch {
      // A page without TLS has no clipboard.
      getSelection()?.selectAllChildren(code.current!);
    }
  };
  return (
    <div class="command" role="group" aria-label="Command line">
      <code ref={code}>{line}</code>
      <button type="button" class="small" onClick={copy}>
        {copied === line ? 'Copied' : 'Copy'}
      </button>
    </div>
  );
}
