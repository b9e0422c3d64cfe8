import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { HEARTBEAT, Heartbeat } from '../../src/link/heartbeat.ts';

beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => vi.useRealTimers());

/** The minion follows the master's clock. What a side in `silenced` sends is lost. */
function link() {
  const [pings, ended, silenced, sides] = [{ master: 0, minion: 0 }, {}, new Set(), {}];
  const side = (name, other, onClock) => {
    const heartbeat = (kind, payload) => {
      if (kind === 'ping') pings[name]++;
      if (silenced.has(name)) return;
      setTimeout(() => {
        sides[other].heard(payload.length);
        if (kind === 'ping') sides[other].answer(payload, 0);
      }, 5);
    };
    sides[name] = new Heartbeat(HEARTBEAT, { heartbeat }, (why) => ((ended[name] = why), silenced.add(name)), onClock);
  };
  side('master', 'minion');
  side('minion', 'master', () => {});
  return { pings, ended, silenced };
}

test('an idle link has one ping each period', () => {
  const { pings, ended } = link();
  vi.advanceTimersByTime(205_000);
  expect(pings).toEqual({ master: 0, minion: 10 });
  expect(ended).toEqual({});
});

test.for([
  ['master', 'minion'],
  ['minion', 'master'],
])('when what the %s sends is lost, the %s notices', ([sender, listener]) => {
  const { ended, silenced } = link();
  vi.advanceTimersByTime(20_100);
  silenced.add(sender);
  vi.advanceTimersByTime(31_000);
  expect(ended[listener]).toMatch(/no answer to heartbeats for 3[01] s/);
});
