// `file.serialize`.
import { defineState, failed, succeeded } from '../../../contract/declare.ts';
import { p, Param } from '../../../contract/params.ts';
import { decodeText, encodeText } from '../../../lang/encodings.ts';
import { mergeDicts } from '../../../lang/merge.ts';
import { plainSource } from '../../../lang/source.ts';
import { traverse } from '../../../lang/traverse.ts';
import { asList, Dict, dict, equals, isTruthy } from '../../../lang/values.ts';
import { readBounded } from '../edits/text-file.ts';
import { formatNamed } from '../formats.ts';
import { checkOwner, modeParam, ownerOf, ownerParams } from '../metadata.ts';
import { isFile, pathParam, requireAbsolute } from '../paths.ts';
import { planFile } from './ensure-file.ts';

const optionsParam = new Param('a dict, or a list of dicts', (value) => {
  const layers = asList(value);
  return layers.every((layer) => layer instanceof Dict) ? new Dict(layers.flatMap((layer) => [...layer])) : undefined;
}).default(new Dict());

export const serialize = defineState({
  name: 'file.serialize',
  doc: 'Writes data to a file as YAML, JSON, TOML, INI, Python or key and value lines, optionally merged with what is there.',
  example: '/etc/docker/daemon.json:\n  file.serialize:\n    - serializer: json\n    - dataset: {log-driver: journald}',
  params: {
    name: pathParam,
    dataset: p.value.default(null),
    dataset_pillar: p.text.optional(),
    ...ownerParams,
    mode: modeParam,
    backup: p.text.optional(),
    makedirs: p.bool.default(false),
    show_changes: p.bool.default(true),
    create: p.bool.default(true),
    merge_if_exists: p.bool.default(false),
    encoding: p.text.optional(),
    encoding_errors: p.text.default('strict'),
    serializer: p.text.optional(),
    formatter: p.text.optional(),
    serializer_opts: optionsParam,
    deserializer_opts: optionsParam,
  },
  async plan(context, args) {
    const { name, dataset_pillar: key, encoding } = args;
    if (!args.create && !isFile(name)) return succeeded(`File ${name} does not exist, and create is False`);
    if (args.serializer && args.formatter)
      return failed('argument.invalid', 'serializer and formatter cannot be used together');
    if (key && isTruthy(args.dataset))
      return failed('argument.invalid', 'dataset and dataset_pillar cannot be used together');
    const dataset = key ? (traverse(context.pillar, key) ?? null) : args.dataset;
    if (dataset === null)
      return failed(
        'argument.invalid',
        key ? `dataset_pillar: there is no key '${key}'` : 'Give dataset or dataset_pillar',
      );
    const format = formatNamed(args.serializer ?? args.formatter ?? 'yaml');
    const wanted = {
      ...ownerOf(args),
      name: requireAbsolute(name),
      mode: args.mode,
      makedirs: args.makedirs,
      backup: args.backup,
      showChanges: args.show_changes,
    };
    checkOwner(context, wanted);
    const oldText = args.merge_if_exists && isFile(name) ? decodeText(readBounded(name), encoding) : '';
    const old = oldText.trim() ? format.read(plainSource(oldText, name), args.deserializer_opts) : null;
    const isMergeable = old instanceof Dict && dataset instanceof Dict;
    if (old !== null && !isMergeable)
      return failed('file.conflict', `merge_if_exists needs a dict both in ${name} and in the dataset`);
    const data = isMergeable ? mergeDicts(old, dataset, 'recurse') : dataset;
    if (equals(old, data)) return planFile(context, wanted);
    const text = await format.write(context, data, args.serializer_opts, encoding !== undefined);
    const step = await planFile(context, {
      ...wanted,
      content: encodeText(`${text}\n`, encoding, args.encoding_errors),
    });
    if (!isMergeable || !args.show_changes || !('apply' in step)) return step;
    const withDataDiff = <T extends { changes: Dict }>(each: T): T => ({
      ...each,
      changes: new Dict(each.changes).set('diff', diffData(old, data as Dict)),
    });
    return { ...withDataDiff(step), apply: async () => withDataDiff(await step.apply()) };
  },
});

/** Each changed key with its old and new value. A merge never removes one. */
function diffData(old: Dict, merged: Dict): Dict {
  const differences = new Dict();
  for (const [key, value] of merged) {
    const previous = old.get(key);
    if (previous !== undefined && equals(previous, value)) continue;
    const isNested = previous instanceof Dict && value instanceof Dict;
    differences.set(
      key,
      isNested ? diffData(previous, value) : dict({ new: value, old: previous === undefined ? '<_null_>' : previous }),
    );
  }
  return differences;
}
