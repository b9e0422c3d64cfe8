// Logins that are written into URLs.

/** Over HTTP a user alone is often a token. Elsewhere, as in `ssh://git@host`, only a password is secret. */
const LOGIN = /(https?:\/\/)[^/\s]*@|(:\/\/)[^/\s:@]*:[^/\s]*@/gi;

/** For comments, errors and logs. */
export const hideLogins = (text: string) => text.replace(LOGIN, '$1$2<redacted>@');

export const hasLogin = (text: string) => text.search(LOGIN) >= 0;
