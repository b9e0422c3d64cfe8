import { useEffect, useRef } from 'preact/hooks';
import { api, session } from '../lib/api.ts';
import { useAction } from '../lib/use-action.ts';
import { useLive } from '../lib/use-live.ts';
import { Problem } from '../parts/notices.tsx';
import { Brand } from '../parts/top-bar.tsx';

export function Login({ hasEnded }: { hasEnded: boolean }) {
  const offer = useLive('backends', (signal) => api('listBackends', {}, { signal }), { everyMs: Infinity });
  const [backends, action, name] = [offer.data?.backends, useAction(), useRef<HTMLInputElement>(null)];
  useEffect(() => {
    document.title = 'Log in · Brine';
    name.current?.focus();
  }, []);
  const logIn = async (form: FormData) => {
    const field = (each: string) => String(form.get(each) ?? '');
    const eauth = field('eauth') || (await api('listBackends')).backends[0] || '';
    await api('logIn', {}, { body: { username: field('username'), password: field('password'), eauth } });
    // The token stays in its cookie, where no script can read it.
    session.set(
      await api('getSession').catch((error: unknown) => {
        throw new Error('the login was accepted, but the browser did not keep its cookie', { cause: error });
      }),
    );
  };
  return (
    <main class="login">
      <form
        class="panel"
        onSubmit={(event) => {
          event.preventDefault();
          void action.run(() => logIn(new FormData(event.currentTarget)));
        }}
      >
        <h1>
          <Brand />
        </h1>
        {hasEnded && <p class="dim">Your session has ended. Log in to go on where you were.</p>}
        <label>
          User
          <input ref={name} name="username" autocomplete="username" autocapitalize="off" required />
        </label>
        <label>
          Password
          <input name="password" type="password" autocomplete="current-password" required />
        </label>
        {backends && backends.length > 1 && (
          <label>
            Checked by
            <select name="eauth">
              {backends.map((backend) => (
                <option>{backend}</option>
              ))}
            </select>
          </label>
        )}
        <Problem
          of={backends?.length === 0 ? 'nobody can log in until the master has an external_auth setting' : action.error}
        />
        <button class="primary" aria-busy={action.isBusy}>
          Log in
        </button>
      </form>
    </main>
  );
}
