// npm runs this after installing a checkout, before packing it, and when installing from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

// For a global install from git, npm passes `--global` on to its own preparation, which then installs nothing here.
if (!existsSync(`${root}node_modules/esbuild`)) {
  const here = ['--global=false', '--location=project', `--prefix=${root}`, '--dry-run=false'];
  const args = ['ci', ...here, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  // Standard output is where `npm pack` names its tarball.
  execFileSync('npm', args, { cwd: root, stdio: ['ignore', 2, 2] });
}
await import('./build.js');
