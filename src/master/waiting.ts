import type { News } from '../store/news.ts';
import type { Store } from '../store/store.ts';
import { timerMs } from '../system/timers.ts';

/** Start listening before reading the rows, so that a commit in between is not missed. */
export function nextNews(store: Store, matters: (news: News) => boolean, atMostMs: number) {
  let wake = () => {};
  const arrival = new Promise<void>((resolve) => (wake = resolve));
  const timer = setTimeout(wake, timerMs(atMostMs));
  const unsubscribe = store.onNews((news) => (news.isVague || matters(news)) && wake());
  return {
    arrival,
    cancel() {
      clearTimeout(timer);
      unsubscribe();
    },
  };
}
