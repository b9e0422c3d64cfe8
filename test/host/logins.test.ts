import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasLogin, hideLogins } from '../../src/system/logins.ts';

test('a login is hidden in any text, and the rest is kept', () => {
  const scheme = fc.constantFrom('http', 'HTTPS', 'git+https', 'socks5', 'hkp');
  const property = fc.property(scheme, fc.stringMatching(/^[\w%]*:[!-.0-~]*$/), (name, login) => {
    const text = (userInfo) => `see ${name}://${userInfo}@host:1/a@b and ann@host`;
    expect(hasLogin(text(login))).toBe(true);
    expect(hideLogins(text(login))).toBe(text('<redacted>'));
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test.each(['ssh://git@host/a', 'git@host:a', 'https://host:1/a@b', 'https://host ann@host'])(
  '%s has no login',
  (text) => {
    expect([hasLogin(text), hideLogins(text)]).toEqual([false, text]);
  },
);
