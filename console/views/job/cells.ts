// Paints statuses on a canvas. Each has its own shape, and only the cells that changed are painted again.
import { STATUSES } from '../../lib/jobs.ts';
import type { Status } from '../../lib/wire.ts';
import { MARKS } from '../../parts/status.tsx';

/** Below this, the many that are well are left plain, so that the marks of the others stand out. */
const SMALL_PX = 11;

const FILLS: Partial<Record<Status, string>> = { succeeded: 'good-cell' };
const SMALL_FILLS: Partial<Record<Status, string>> = { ...FILLS, running: 'busy-cell', queued: 'edge' };

function colour(near: HTMLElement, name: string): string {
  near.style.color = `var(--${name})`;
  return getComputedStyle(near).color;
}

function sprite(near: HTMLElement, status: Status, side: number, isSmall: boolean): OffscreenCanvas {
  const [, tone, path] = MARKS[status];
  const image = new OffscreenCanvas(side, side);
  const pen = image.getContext('2d')!;
  const isSolid = tone === 'bad' || tone === 'warn';
  pen.scale(side / 16, side / 16);
  pen.fillStyle = colour(near, isSolid ? tone : ((isSmall ? SMALL_FILLS : FILLS)[status] ?? `${tone}-wash`));
  pen.roundRect(0, 0, 16, 16, status === 'running' ? 8 : 3);
  if (status === 'queued' && isSmall) pen.fill(new Path2D('M1 5.5h14v5H1z'));
  else pen.fill();
  if (isSmall && (status === 'succeeded' || status === 'running' || status === 'queued')) return image;
  Object.assign(pen, { lineWidth: isSmall ? 2.5 : 1.8, lineCap: 'round', lineJoin: 'round' });
  pen.strokeStyle = colour(near, isSolid ? 'surface' : tone);
  if (!isSmall) pen.transform(0.75, 0, 0, 0.75, status === 'running' ? 2.2 : 2, 2);
  pen.stroke(new Path2D(path));
  return image;
}

export function cellPainter(
  canvas: HTMLCanvasElement,
  { pitch, columns, count }: { pitch: number; columns: number; count: number },
) {
  const step = Math.round(pitch * devicePixelRatio);
  const side = step - Math.round((pitch > SMALL_PX ? 2 : 1) * devicePixelRatio);
  const rows = Math.ceil(count / columns);
  Object.assign(canvas, { width: columns * step, height: rows * step });
  Object.assign(canvas.style, { width: `${columns * pitch}px`, height: `${rows * pitch}px` });
  const sprites = new Map(STATUSES.map((status) => [status, sprite(canvas, status, side, pitch < SMALL_PX)]));
  const [pen, painted] = [canvas.getContext('2d')!, [] as Status[]];
  return (cells: readonly Status[]) => {
    for (const [index, status] of cells.entries()) {
      if (painted[index] === status) continue;
      const [x, y] = [(index % columns) * step, Math.floor(index / columns) * step];
      if (painted[index]) pen.clearRect(x, y, side, side);
      pen.drawImage(sprites.get(status)!, x, y);
      painted[index] = status;
    }
  };
}
