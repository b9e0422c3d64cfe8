// Stopping and removing containers.
import { type Value } from '../../lang/values.ts';
import { at, type Engine, pathOf } from '../docker/engine.ts';

const DEFAULT_STOP_SECONDS = 10;

/** In Salt's words. */
export function stateOf(container: Value | undefined): 'running' | 'paused' | 'stopped' | null {
  if (container === undefined) return null;
  return at(container, 'State', 'Paused') ? 'paused' : at(container, 'State', 'Running') ? 'running' : 'stopped';
}

export async function stop(engine: Engine, container: Value, seconds: number | undefined): Promise<void> {
  const id = at(container, 'Id');
  const patience = seconds ?? Number(at(container, 'Config', 'StopTimeout') ?? DEFAULT_STOP_SECONDS);
  if (stateOf(container) === 'paused') await engine.send('POST', pathOf('containers', id, 'unpause'));
  await engine.send('POST', pathOf('containers', id, `stop?t=${patience}`), {
    unless: [404],
    longer: Math.max(0, patience),
  });
}

/** Its volumes stay. */
export async function remove(engine: Engine, container: Value): Promise<void> {
  const id = at(container, 'Id');
  // One with `auto_remove` may be on its way out already, and holds its name until it is gone.
  const isLeaving = at(container, 'HostConfig', 'AutoRemove') === true;
  await engine.send('DELETE', `${pathOf('containers', id)}?force=1`, { unless: isLeaving ? [404, 409] : [404] });
  if (isLeaving) await engine.send('POST', pathOf('containers', id, 'wait?condition=removed'), { unless: [404] });
}
