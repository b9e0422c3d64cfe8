// Makes a .deb of the single executable, the master's SQLite addon, the units and the completions.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from './bundle.js';
import { manifest } from './package-single.js';

const HOME = 'usr/lib/brine';
const DAEMONS = ['brine-master', 'brine-minion'];
const LOGROTATE = 'etc/logrotate.d/brine';

const output = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' }).trim();

/** The packages that the bundle leaves out, with what they need on this platform. */
function runtimePackages({ dependencies, optionalDependencies }, found = new Set()) {
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
    const file = join(root, 'node_modules', name, 'package.json');
    if (found.has(name) || name.endsWith('-musl') || (optionalDependencies?.[name] && !existsSync(file))) continue;
    runtimePackages(JSON.parse(readFileSync(file, 'utf8')), found.add(name));
  }
  return found;
}

function controlFile(architecture, kibibytes) {
  const maintainer = process.env.DEBEMAIL ? `${process.env.DEBFULLNAME ?? 'Brine'} <${process.env.DEBEMAIL}>` : 'Brine';
  return `Package: ${manifest.name}
Version: ${manifest.version.replace('-', '~')}
Architecture: ${architecture}
Maintainer: ${maintainer}
Installed-Size: ${kibibytes}
Depends: libc6 (>= 2.28), libstdc++6
Suggests: git, openssh-client, python3
Section: admin
Priority: optional
Description: ${manifest.description}
 The minion, the master and their commands. It can be installed beside Salt.
`;
}

export function buildDeb({ executable, notices }, out, scratch) {
  const tree = join(scratch, 'deb');
  const place = (path) => (mkdirSync(dirname(join(tree, path)), { recursive: true }), join(tree, path));
  const copy = (source, path) => cpSync(source, place(path), { recursive: true, dereference: true });

  // Under a name that is no command's, the executable takes the command as its first argument.
  copy(executable, `${HOME}/brinestack`);
  copy(join(root, 'packaging/init'), `${HOME}/init`);
  copy(join(root, 'examples'), `${HOME}/examples`);
  for (const name of runtimePackages(manifest)) copy(join(root, 'node_modules', name), `${HOME}/node_modules/${name}`);
  const bash = `${output(executable, 'brine-doctor', 'completion', 'bash')}\n`;
  for (const command of Object.keys(manifest.bin)) {
    const script = `#!/bin/sh\nexec /${HOME}/init /${HOME}/brinestack ${command} "$@"\n`;
    if (DAEMONS.includes(command)) writeFileSync(place(`usr/bin/${command}`), script, { mode: 0o755 });
    else symlinkSync('../lib/brine/brinestack', place(`usr/bin/${command}`));
    if (bash.split(/\s/).includes(command))
      writeFileSync(place(`usr/share/bash-completion/completions/${command}`), bash);
  }
  const zsh = `${output(executable, 'brine-doctor', 'completion', 'zsh')}\n`;
  writeFileSync(place('usr/share/zsh/vendor-completions/_brine'), zsh);
  copy(join(root, 'packaging/systemd'), 'lib/systemd/system');
  copy(join(root, 'packaging/debian/logrotate'), LOGROTATE);
  copy(join(root, 'docs'), `usr/share/doc/${manifest.name}/docs`);
  copy(notices, `usr/share/doc/${manifest.name}/copyright`);

  const architecture = output('dpkg', '--print-architecture');
  writeFileSync(place('DEBIAN/control'), controlFile(architecture, parseInt(output('du', '-sk', tree))));
  writeFileSync(place('DEBIAN/conffiles'), `/${LOGROTATE}\n`);
  for (const name of ['postinst', 'prerm', 'postrm']) copy(join(root, 'packaging/debian', name), `DEBIAN/${name}`);
  // The builder's umask must not decide who can change what root runs.
  output('chmod', '-R', 'u=rwX,go=rX', tree);
  const file = join(out, `${manifest.name}_${manifest.version}_${architecture}.deb`);
  output('dpkg-deb', '--root-owner-group', '--build', tree, file);
  return file;
}
