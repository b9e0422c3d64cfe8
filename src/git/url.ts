// A remote's address, and the login that may be written into it.

export interface Login {
  readonly user: string;
  readonly password: string;
}

const WEB_LOGIN = /^(https?:\/\/)(.*)@/is;

/** As in git, a `%` that escapes nothing stands for itself. */
const decoded = (text: string) =>
  text.replace(/(%[\da-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll('%', ''), 'hex').toString());

/** The URL that is returned may be shown, and given to git as an argument. A user alone is often a token. */
export function takeLogin(given: string): { url: string; login: Login | undefined } {
  const [, scheme = '', userInfo] = WEB_LOGIN.exec(given) ?? [];
  // Other transports take no password from a URL.
  if (userInfo === undefined) return { url: given.replace(/^([\w+]+:\/\/[^/:@]*):[^/]*@/, '$1@'), login: undefined };
  // The '@' is part of the path, unless a password before it has a slash.
  if (/^(\[[^\]]*\]|[^/:@]*)(:\d+)?\//.test(userInfo)) return { url: given, login: undefined };
  const inAuthority = /^[^/]*(?=@[^/]*\/)/.exec(userInfo)?.[0] ?? userInfo;
  const [user = '', password = ''] = inAuthority.split(/:(.*)/s);
  const url = scheme + given.slice(scheme.length + inAuthority.length + 1);
  return { url, login: { user: decoded(user), password: decoded(password) } };
}
