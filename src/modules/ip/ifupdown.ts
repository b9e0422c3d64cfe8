// Debian's way: /etc/network/interfaces, with scripts for routes.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { attempt, differs, type FileStep, readConfig, restoring, run } from './change.ts';
import {
  appendStanza,
  definesInterface,
  describeInterface,
  parseStanzas,
  readWithSources,
  replaceInterface,
} from './interfaces-file.ts';
import { clearing, isUp } from './live.ts';
import { type InterfaceRequest, type Provider, type Rewrite, routeWords, textOfLines } from './provider.ts';
import { renderStanzas } from './stanzas.ts';

const MAIN_FILE = '/etc/network/interfaces';
const HELPERS = new Map([
  ['bond', { hook: 'ifenslave', name: 'ifenslave' }],
  ['slave', { hook: 'ifenslave', name: 'ifenslave' }],
  ['bridge', { hook: 'bridge', name: 'bridge-utils' }],
]);

/** run-parts skips a name with a dot or a colon in it. */
const routeScript = (name: string, phase: 'up' | 'down') =>
  `/etc/network/if-${phase}.d/route-${name.replace(/[^\w-]/g, '_')}`;

/** ifupdown runs a script once for each stanza, and fails the interface if a route exists already or is still unreachable. */
function forStanzas(description: string, script: FileStep): FileStep {
  if ((description.match(/^iface/gm) ?? []).length < 2 || !script.text) return script;
  return {
    ...script,
    text: `${script.text.replace(/^ip route add /gm, 'ip route replace ').replace(/(?<=\n)exit 0\n$/, '')}exit 0\n`,
  };
}

function readInterface(name: string): string {
  return describeInterface(readWithSources(MAIN_FILE).values(), name);
}

/** Within a stanza the order of options has no meaning, except among the commands of one hook. */
function meaningOf(description: string): string {
  const option = (line: string) => line.trim().split(' ')[0]!;
  const sorted = (stanza: string) =>
    stanza.split('\n').sort((left, right) => option(left).localeCompare(option(right)));
  return JSON.stringify(description.split(/^(?=iface)/m).map(sorted));
}

function writeSource({ settings }: InterfaceRequest): Rewrite {
  const line = `source ${settings.text('source') ?? settings.missing('source')}\n`;
  const text = readConfig(MAIN_FILE) ?? '';
  const isThere = parseStanzas(text).some(({ words }) => `${words.join(' ')}\n` === line);
  return {
    before: isThere ? line : '',
    after: line,
    files: isThere ? [] : [{ path: MAIN_FILE, text: appendStanza(text, line) }],
  };
}

function writeInterface(request: InterfaceRequest): Rewrite {
  if (request.type === 'source') return writeSource(request);
  const { name, settings } = request;
  const texts = readWithSources(MAIN_FILE);
  const filename = settings.text('filename');
  const home = [...texts].find(([, text]) => definesInterface(text, name))?.[0];
  const target = filename ? resolve(`${MAIN_FILE}.d`, filename) : (home ?? MAIN_FILE);
  if (!texts.has(target)) texts.set(target, readConfig(target) ?? '');
  const [before, after] = [describeInterface(texts.values(), name), renderStanzas(request)];
  if (meaningOf(before) === meaningOf(after) && definesInterface(texts.get(target)!, name))
    return { before, after, files: [] };
  const files = [...texts].flatMap(([path, old]): FileStep[] => {
    const text = replaceInterface(old, name, path === target ? after : '');
    return text === old ? [] : [{ path, text }];
  });
  const scripts = restoring([routeScript(name, 'up'), routeScript(name, 'down')].map((path) => ({ path })));
  return { before, after, files: [...files, ...scripts.map((script) => forStanzas(after, script)).filter(differs)] };
}

function readRoutes(name: string): string {
  return (readConfig(routeScript(name, 'up')) ?? '') + (readConfig(routeScript(name, 'down')) ?? '');
}

export const ifupdown: Provider = {
  types: ['eth', 'bond', 'slave', 'bridge', 'vlan', 'alias', 'clone', 'ipsec', 'dialup', 'source'],
  isActive: isUp,
  readInterface,
  writeInterface,
  missingPackages({ type }) {
    const helper = existsSync('/usr/share/ifupdown2') ? undefined : HELPERS.get(type);
    return helper && !existsSync(`/etc/network/if-pre-up.d/${helper.hook}`) ? [helper.name] : [];
  },
  control(name, type) {
    // A bond brings up its own members.
    if (type === 'slave' || type === 'source') return { stop: [], start: [], restart: [], disable: [] };
    // Forced, since an interface may be up without ifupdown's knowledge, or half up after a failure.
    const stop = [attempt('ifdown', '--force', name), ...clearing(name)];
    const wasManaged = isUp(name) && /^iface/m.test(readInterface(name));
    return {
      stop,
      start: [run('ifup', '--force', name)],
      restart: wasManaged ? [run('ifup', '--force', name)] : [],
      disable: [],
    };
  },
  readRoutes,
  writeRoutes(name, routes) {
    const script = (phase: 'up' | 'down', verb: string) => ({
      path: routeScript(name, phase),
      mode: 0o755,
      text: textOfLines([
        '#!/bin/sh',
        `# ${verb}`,
        `test "\${IFACE}" = "${name}" || exit 0`,
        ...routes.flatMap((route) => [
          ...(route.comment ? [`# ${route.comment}`] : []),
          `ip route ${verb} ${routeWords(route, name).join(' ')}`,
        ]),
      ]),
    });
    const files = [script('up', 'add'), script('down', 'del')].map((each) => forStanzas(readInterface(name), each));
    return { before: readRoutes(name), after: files.map(({ text }) => text).join(''), files: files.filter(differs) };
  },
  switchRoutes: (name, routes) => ({
    before: [attempt('env', `IFACE=${name}`, routeScript(name, 'down'))],
    after: routes.map((route) => run('ip', 'route', 'replace', ...routeWords(route, name))),
    undo: routes.map((route) => attempt('ip', 'route', 'del', ...routeWords(route, name))),
  }),
};
