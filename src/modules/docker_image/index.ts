// The `docker_image` states.
import { defineState, type Outcome, type Plan, type StateContext, succeeded } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { awaiting } from '../../contract/predict.ts';
import { Dict, dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { valued } from '../../system/tools.ts';
import { parseSource, requireSource } from '../cp/sources.ts';
import { at, Engine, NOT_THERE_YET, pathOf } from '../docker/engine.ts';
import { pathParam } from '../file/paths.ts';

const params = {
  name: p.text,
  tag: p.text.optional(),
  build: pathParam.optional(),
  load: p.text.optional(),
  force: p.bool.default(false),
  insecure_registry: p.notNeeded,
  client_timeout: p.int.default(60),
  dockerfile: p.text.optional(),
  sls: p.unsupported,
  kwargs: p.unsupported,
};

async function load(context: StateContext, engine: Engine, address: string, image: string): Promise<void> {
  const archive = await (await requireSource(context, parseSource(address, context.saltenv))).localPath();
  const loaded = Array.from(
    (await engine.program('load', '--quiet', `--input=${archive}`)).matchAll(/^Loaded image(?: ID)?: (.+)$/gm),
    ([, name]) => name!,
  );
  if (loaded.includes(image)) return;
  if (loaded.length !== 1)
    throw new BrineError('docker.refused', `The archive has ${loaded.length} images, and none is ${image}`);
  await engine.program('tag', '--', loaded[0]!, image);
}

async function planPresent(context: StateContext, args: Args<typeof params>): Promise<Outcome | Plan> {
  const { name, tag, build, dockerfile } = args;
  if (build && args.load)
    throw new BrineError('argument.invalid', "docker_image.present takes 'build' or 'load', not both");
  if ((build || args.load) && !tag)
    throw new BrineError('argument.invalid', "docker_image.present needs 'tag' with 'build' or 'load'");
  const image = tag ? `${name}:${tag}` : name;
  const engine = await Engine.open(context, args.client_timeout);
  const before = at(await engine.inspect('images', image), 'Id');
  if (before && !args.force) return succeeded(`The image ${image} is there`);
  const work = async () => {
    const file = dockerfile && !dockerfile.startsWith('/') ? `${build}/${dockerfile}` : dockerfile;
    if (build) await engine.program('build', '--quiet', `--tag=${image}`, ...valued('--file', file), '--', build);
    else if (args.load) await load(context, engine, args.load, image);
    else await engine.pull(image);
    const after = at(await engine.inspect('images', image), 'Id');
    return after === before ? new Dict() : dict({ Id: dict({ old: before, new: after }) });
  };
  return planned(`The image ${image}`, build ? 'built' : args.load ? 'loaded' : 'pulled', new Dict(), work);
}

const present = defineState({
  name: 'docker_image.present',
  doc: 'Pulls, builds or loads an image that is missing; with force or after a watch, also one that is there.',
  example: "nginx:\n  docker_image.present:\n    - tag: '1.27'",
  params,
  plan: planPresent,
  react: (context, args) => planPresent(context, { ...args, force: true }),
});

const absent = defineState({
  name: 'docker_image.absent',
  doc: 'Removes one image or several.',
  example: "'nginx:1.25':\n  docker_image.absent",
  params: { name: p.text, images: p.textList.optional(), force: p.bool.default(false) },
  async plan(context, { name, images = [name], force }) {
    const engine = await Engine.open(context);
    const there: string[] = [];
    for (const image of images) if (await engine.inspect('images', image)) there.push(image);
    if (there.length === 0) return succeeded('No such image is there');
    const work = async () => {
      for (const image of there)
        await engine.send('DELETE', `${pathOf('images', image)}?force=${force}`, { unless: [404] });
    };
    return unpredicted(context, planned(there.join(', '), 'removed', dict({ Tags: there }), work));
  },
});

export const states = [awaiting(NOT_THERE_YET, present), awaiting(NOT_THERE_YET, absent)];

export const notes = [
  '[docker_container](docker_container.md) says how Docker is reached. Pulling, building and loading use the ' +
    "`docker` program, and have no time limit. `changes` has the image's old and new `Id`, and no layers.",
  'A login in a URL in `build` shows in the process list, since `docker` takes it in no other way. Clone with ' +
    '`git.latest`, and build that folder.',
];
