// The licences of what a bundle holds, which ask to be passed on with it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version}\n\n${file ? readFileSync(join(folder, file), 'utf8') : license}`;
}

export function noticesFor({ inputs }, ...others) {
  const folders = Object.keys(inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const ofPackages = [...new Set(folders)].sort().map((folder) => noticeOf(join(root, folder)));
  return [readFileSync(join(root, 'LICENSE'), 'utf8'), ...others, ...ofPackages].join(`\n${'-'.repeat(80)}\n`);
}
