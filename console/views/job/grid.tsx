// Every minion of a job at once: as tiles with names while they fit, and beyond that as cells on a canvas.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Board } from '../../lib/job-board.ts';
import { href, navigate } from '../../lib/router.ts';
import { counted, oneLine } from '../../lib/text.ts';
import type { Status } from '../../lib/wire.ts';
import { Badge, Icon, MARKS } from '../../parts/status.tsx';
import { cellPainter } from './cells.ts';

const MAX_TILES = 60;
/** The cells shrink until they fit in this height, or are as small as a shape can be. */
const WANTED_HEIGHT_PX = 200;
const PITCHES_PX = [22, 18, 14, 11, 9, 7];

function Tiles({ jid, board }: { jid: string; board: Board }) {
  return (
    <ul class="tiles">
      {board.ids.map((id) => {
        const status = board.statuses.get(id)!;
        return (
          <li key={id}>
            <a
              class={`tile ${MARKS[status][1]}`}
              href={href(['jobs', jid, id])}
              title={`${oneLine(id)}: ${MARKS[status][0]}`}
            >
              <Icon of={status} isAlone />
              <span>{oneLine(id)}</span>
            </a>
          </li>
        );
      })}
    </ul>
  );
}

/** The size of an element, and a count that grows whenever the colours may have changed. */
function useSurface() {
  const frame = useRef<HTMLDivElement>(null);
  const [[[width, height], setSize], [look, setLook]] = [useState<[number, number]>([0, 0]), useState(0)];
  useLayoutEffect(() => {
    const restyle = () => setLook((count) => count + 1);
    const [sizes, themes] = [
      new ResizeObserver(() => setSize([frame.current?.clientWidth ?? 0, frame.current?.clientHeight ?? 0])),
      new MutationObserver(restyle),
    ];
    const scheme = matchMedia('(prefers-color-scheme: dark)');
    sizes.observe(frame.current!);
    themes.observe(document.documentElement, { attributes: true });
    scheme.addEventListener('change', restyle);
    return () => {
      sizes.disconnect();
      themes.disconnect();
      scheme.removeEventListener('change', restyle);
    };
  }, []);
  return { frame, width, height, look };
}

function Cells({ jid, board: { ids, statuses } }: { jid: string; board: Board }) {
  const [{ frame, width, height, look }, canvas] = [useSurface(), useRef<HTMLCanvasElement>(null)];
  const [pointed, point] = useState<number>();
  const pitch = PITCHES_PX.find((each) => (ids.length * each * each) / width <= WANTED_HEIGHT_PX) ?? PITCHES_PX.at(-1)!;
  const columns = Math.max(1, Math.floor(width / pitch));
  const painter = useRef<(cells: readonly Status[]) => void>(() => {});
  useLayoutEffect(() => {
    if (width > 0) painter.current = cellPainter(canvas.current!, { pitch, columns, count: ids.length });
  }, [pitch, columns, look, ids.length, width > 0]);
  useLayoutEffect(() => painter.current(ids.map((id) => statuses.get(id)!)), [statuses, width, look]);

  const indexAt = ({ offsetX, offsetY }: MouseEvent) =>
    Math.floor(offsetY / pitch) * columns + Math.floor(offsetX / pitch);
  const open = (index: number | undefined) => ids[index ?? -1] && navigate(href(['jobs', jid, ids[index!]!]));
  const press = (event: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (event.key === 'Enter') open(pointed);
    if (!step) return;
    event.preventDefault();
    point(Math.max(0, Math.min(ids.length - 1, pointed === undefined ? 0 : pointed + step)));
    requestAnimationFrame(() => frame.current?.querySelector('.pointer')?.scrollIntoView({ block: 'nearest' }));
  };
  const id = ids[pointed ?? -1];
  const place = (index: number) => ({
    left: `${(index % columns) * pitch}px`,
    top: `${Math.floor(index / columns) * pitch}px`,
    width: `${pitch - 1}px`,
  });
  return (
    <>
      <div
        class="cells"
        ref={frame}
        tabIndex={0}
        role="application"
        aria-label={`${counted(ids.length, 'minion')}. The arrow keys choose one, and Enter opens it.`}
        onKeyDown={press}
      >
        <canvas
          ref={canvas}
          onMouseMove={(event) => point(indexAt(event))}
          onMouseLeave={() => point(undefined)}
          onClick={(event) => open(indexAt(event))}
        />
        {id && <span class="pointer" style={place(pointed!)} />}
      </div>
      <p class="line caption" aria-live="polite">
        {id ? (
          <>
            <strong>{oneLine(id)}</strong> <Badge of={statuses.get(id)!} />
          </>
        ) : (
          <span class="dim">
            One cell for each minion, by id.{' '}
            {height > 0 && (ids.length / columns - 1) * pitch > height && 'Scroll for the rest.'}
          </span>
        )}
      </p>
    </>
  );
}

export const Grid = (props: { jid: string; board: Board }) =>
  props.board.ids.length <= MAX_TILES ? <Tiles {...props} /> : <Cells {...props} />;
