// Shows what a template would get from an import.
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { loadJson } from '../../lang/json.ts';
import { dict, type Value } from '../../lang/values.ts';
import { renderTemplate } from '../../render/template.ts';

/** The arguments are variables of the template, and never part of its text. */
async function evaluate(context: Context, text: string, path: string, name = ''): Promise<Value> {
  const variables = dict({ _path: path, _name: name });
  return loadJson(
    await renderTemplate(context, { text, file: '<import>', saltenv: context.saltenv, sls: '', variables }),
  );
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'jinja.load_map',
    doc: 'A variable that a template of the file roots sets.',
    example: 'jinja.load_map nginx/map.jinja nginx',
    params: { path: p.text, value: p.text },
    run: (context, { path, value }) =>
      evaluate(context, '{% import _path as _map with context %}{{ _map[_name] | tojson }}', path, value),
  }),
  ...['yaml', 'json'].map((format) =>
    defineFunction({
      name: `jinja.import_${format}`,
      doc: `The data that the import_${format} tag makes of a file.`,
      example: `jinja.import_${format} nginx/defaults.${format}`,
      params: { path: p.text },
      run: (context, { path }) => evaluate(context, `{% import_${format} _path as data %}{{ data | tojson }}`, path),
    }),
  ),
];
