import type { KeyName } from '../client/control-api.ts';
import { changeKey, type KeyAction } from '../store/keys.ts';
import type { Services } from './services.ts';

const CUT_OFF_REASONS = {
  accept: 'its key was replaced',
  reject: 'its key was rejected',
  delete: 'its key was deleted',
};

/** Returns the keys that changed. A minion that loses its key is cut off at once, and no other is touched. */
export async function changeKeys(
  { store, sessions, log }: Services,
  action: KeyAction,
  keys: readonly KeyName[],
): Promise<KeyName[]> {
  const changes = keys.map(async (key) => {
    const { isDone, cutOff } = await store.write((transaction) => changeKey(transaction, action, key));
    if (cutOff) sessions.dismiss(key.id, CUT_OFF_REASONS[action], action === 'accept' ? key.fingerprint : undefined);
    if (isDone) log.info(`Key of ${key.id} (${key.state}): ${action}`);
    return isDone ? [key] : [];
  });
  return (await Promise.all(changes)).flat();
}
