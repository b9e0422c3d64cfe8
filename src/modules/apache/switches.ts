// Debian's way of enabling Apache's modules, sites and pieces of configuration.
import { existsSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import { defineState, failed, type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { dict } from '../../lang/values.ts';
import { resolveLinkText } from '../../system/read.ts';
import { outputOf, runTool } from '../../system/tools.ts';

export const KINDS = {
  mod: { word: 'module', folder: 'mods', suffix: 'load', example: 'rewrite' },
  site: { word: 'site', folder: 'sites', suffix: 'conf', example: 'shop' },
  conf: { word: 'conf', folder: 'conf', suffix: 'conf', example: 'security' },
} as const;
export type Kind = keyof typeof KINDS;

/** a2enmod would read anything else as an option or a glob. */
export const nameParam = new Param(
  'a plain file name',
  (value) => /^\w[\w.@+:-]*$/.exec(p.text.read(value) ?? '')?.[0],
);

function pathOf(kind: Kind, state: 'available' | 'enabled', name: string): string {
  const { folder, suffix } = KINDS[kind];
  return `/etc/apache2/${folder}-${state}/${name.replace(/\.(conf|load)$/, '')}.${suffix}`;
}

/** Salt lets `default` stand for Debian's `000-default`. */
function fullName(kind: Kind, name: string): string {
  return kind === 'site' && name === 'default' && !existsSync(pathOf(kind, 'available', name)) ? '000-default' : name;
}

/** A link whose file is gone still stops Apache from starting, so it counts. */
export function isEnabled(kind: Kind, name: string): boolean {
  const path = pathOf(kind, 'enabled', fullName(kind, name));
  return resolveLinkText(path) !== undefined || existsSync(path);
}

export async function setEnabled(context: Context, kind: Kind, name: string, enables: boolean): Promise<void> {
  const plain = fullName(kind, name).replace(/\.(conf|load)$/, '');
  // Without --force, a2dismod asks before it disables a module that it thinks essential.
  const argv = enables ? [`a2en${kind}`, plain] : [`a2dis${kind}`, '--force', plain];
  outputOf(await runTool(context, argv), 'cmd.exit_status', [['file.not_found', /does not exist!/]]);
}

export function switchStates(kind: Kind): StateDeclaration[] {
  const { word, example } = KINDS[kind];
  return [true, false].map((enables) => {
    const state = enables ? 'enabled' : 'disabled';
    return defineState({
      name: `apache_${word}.${state}`,
      doc: `Keeps a ${word} of Apache ${state}, on Debian. Apache is not reloaded.`,
      example: `${example}:\n  apache_${word}.${state}:\n    - watch_in:\n      - service: apache2`,
      params: { name: nameParam },
      plan(context, { name }) {
        if (isEnabled(kind, name) === enables) return succeeded(`The ${word} ${name} is already ${state}`);
        const changes = dict(enables ? { old: null, new: name } : { old: name, new: null });
        return {
          comment: `The ${word} ${name} would be ${state}`,
          changes,
          async apply() {
            await setEnabled(context, kind, name, enables);
            return isEnabled(kind, name) === enables
              ? succeeded(`The ${word} ${name} was ${state}`, changes)
              : failed('file.conflict', `${pathOf(kind, 'enabled', name)} could not be ${state}`);
          },
        };
      },
    });
  });
}
