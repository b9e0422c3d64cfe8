// Serves the web console. Its files hold nothing of the fleet, so they need no login.
import { createHash } from 'node:crypto';
import type { Site } from './site.ts';

/** No inline script or style, nothing from another origin, and no way to turn text into markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

function page(prefix: string): string {
  const assets = `${encodeURI(prefix).replaceAll('&', '&amp;')}/console/assets`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Brine</title>
<link rel="icon" href="${assets}/icon.svg">
<link rel="stylesheet" href="${assets}/console.css">
<script type="module" src="${assets}/console.js"></script>
<noscript>The console needs JavaScript.</noscript>
</html>
`;
}

export function addConsole({ app }: Site): void {
  const open = { config: { entry: 'open' } } as const;
  for (const path of ['/console', '/console/*'])
    app.get(path, open, (_, reply) =>
      reply
        .headers({ 'content-security-policy': POLICY, 'referrer-policy': 'same-origin' })
        .type('text/html; charset=utf-8')
        .send(page(app.prefix)),
    );
  app.get<{ Params: { name: string } }>('/console/assets/:name', open, async (request, reply) => {
    const file = (await import('./console-files.ts')).CONSOLE_FILES.get(request.params.name);
    if (!file) return reply.code(404).type('text/plain').send('The console has no such file.\n');
    const etag = `"${createHash('sha256').update(file.text).digest('base64url')}"`;
    reply.headers({ etag, 'cache-control': 'no-cache', 'content-security-policy': POLICY });
    if (request.headers['if-none-match']?.includes(etag)) return reply.code(304).send();
    return reply.type(`${file.type}; charset=utf-8`).send(file.text);
  });
}
