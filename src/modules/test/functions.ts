// Functions for checking that a minion answers, and how arguments and failures travel.
import { setTimeout as sleep } from 'node:timers/promises';
import { setting } from '../../config/settings.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { repr, str } from '../../lang/repr.ts';
import { Dict, dict, float, int, isTruthy, PyError, tuple, typeName, type Value } from '../../lang/values.ts';
import { BrineError, failure, messageOf } from '../../system/failure.ts';
import { timerMs } from '../../system/timers.ts';
import { BRINE_VERSION, SALT_VERSION } from '../../system/version.ts';
import { providerOf } from './providers.ts';

const MAX_FIBONACCI = 100_000;

function constant(
  name: string,
  doc: string,
  run: FunctionDeclaration['run'],
  aliases: string[] = [],
): FunctionDeclaration {
  return defineFunction({
    name: `test.${name}`,
    aliases,
    doc,
    example: `test.${name}`,
    readOnly: true,
    params: {},
    run,
  });
}

function showsArguments(name: string, doc: string, show: (args: Value[], kwargs: Dict) => Value): FunctionDeclaration {
  return defineFunction({
    name: `test.${name}`,
    doc,
    example: `test.${name} 1 two size=3`,
    readOnly: true,
    params: { args: p.rest, kwargs: p.keywords },
    run: (_context, { args, kwargs }) => show(tuple(args), kwargs),
  });
}

function timed(work: () => Value): Value {
  const start = performance.now();
  return tuple([work(), float((performance.now() - start) / 1000)]);
}

const classOf = (value: Value) => `<class '${typeName(value)}'>`;

const versions = () => ({
  'Brine Version': { Brine: BRINE_VERSION },
  'Salt Version': { Salt: SALT_VERSION },
  'Dependency Versions': { Node: process.versions.node, OpenSSL: process.versions.openssl },
  'System Versions': { system: process.platform, machine: process.arch },
});

export const functions: FunctionDeclaration[] = [
  constant('ping', 'Answers True: the minion is there and takes jobs.', () => true),
  constant('true', 'Answers True.', () => true),
  constant('false', 'Answers False.', () => false),
  constant('version', 'The release of Salt whose behaviour this minion follows.', () => SALT_VERSION),
  constant('versions_information', 'The versions of Brine and of what it runs on.', () => {
    return new Dict(Object.entries(versions()).map(([title, group]) => [title, dict(group)]));
  }),
  constant(
    'versions_report',
    'The versions of Brine and of what it runs on, as text.',
    () =>
      Object.entries(versions())
        .map(([title, group]) =>
          [`${title}:`, ...Object.entries(group).map(([name, version]) => `${name.padStart(14)}: ${version}`)].join(
            '\n',
          ),
        )
        .join('\n\n'),
    ['test.versions'],
  ),
  constant('get_opts', "This minion's settings.", ({ opts }) => opts),
  constant(
    'opts_pkg',
    "This minion's settings, with its grains among them.",
    ({ opts, grains }) => new Dict([...opts, ['grains', grains]]),
  ),
  constant('attr_call', 'The grains, fetched through another module.', (context) =>
    callFunction(context, 'grains.items'),
  ),
  constant('conf_test', "The setting 'test.foo'.", (context) => callFunction(context, 'config.option', ['test.foo'])),
  constant('providers', 'Each module, under the name of what provides it.', ({ registry }) => {
    return new Dict(registry.moduleNames().map((name) => [name, name]));
  }),
  showsArguments('arg', 'The arguments as they arrived.', (args, kwargs) => dict({ args, kwargs })),
  showsArguments('arg_clean', "The arguments, without those whose names start with '__'.", (args, kwargs) =>
    dict({ args, kwargs: new Dict([...kwargs].filter(([key]) => !str(key).startsWith('__'))) }),
  ),
  showsArguments('arg_repr', 'The arguments as Python would print them.', (args, kwargs) =>
    dict({ args: repr(args), kwargs: repr(kwargs) }),
  ),
  showsArguments('arg_type', 'The types of the arguments.', (args, kwargs) =>
    dict({ args: args.map(classOf), kwargs: new Dict([...kwargs].map(([key, value]) => [key, classOf(value)])) }),
  ),
  defineFunction({
    name: 'test.kwarg',
    doc: 'The named arguments as they arrived.',
    example: 'test.kwarg size=3',
    readOnly: true,
    params: { kwargs: p.keywords },
    run: (_context, { kwargs }) => kwargs,
  }),
  defineFunction({
    name: 'test.echo',
    doc: 'Answers with its argument.',
    example: "test.echo 'two words'",
    readOnly: true,
    params: { text: p.value },
    run: (_context, { text }) => text,
  }),
  defineFunction({
    name: 'test.outputter',
    doc: 'Answers with its argument, for trying outputters.',
    example: "test.outputter '{a: 1}' --out=yaml",
    readOnly: true,
    params: { data: p.value },
    run: (_context, { data }) => data,
  }),
  defineFunction({
    name: 'test.sleep',
    doc: 'Waits for some seconds, then answers True.',
    example: 'test.sleep 20',
    params: { length: p.number },
    run: (_context, { length }) => sleep(timerMs(length * 1000), true),
  }),
  defineFunction({
    name: 'test.rand_sleep',
    doc: 'Waits for a random time of at most `max` seconds.',
    example: 'test.rand_sleep 10',
    params: { max: p.number.default(60) },
    run: (context, { max }) => callFunction(context, 'test.sleep', [Math.random() * max]),
  }),
  defineFunction({
    name: 'test.retcode',
    doc: 'Answers True, and ends the job with this return code.',
    example: 'test.retcode 3',
    readOnly: true,
    params: { code: p.int.default(42) },
    run({ job }, { code }) {
      if (code !== 0) job.fail(code, failure('function.failed'));
      return true;
    },
  }),
  defineFunction({
    name: 'test.exception',
    doc: 'Fails with a message.',
    example: "test.exception 'Oh no'",
    readOnly: true,
    params: { message: p.text.default('Test Exception') },
    run(_context, { message }) {
      throw new BrineError('function.failed', message);
    },
  }),
  defineFunction({
    name: 'test.raise_exception',
    doc: 'Fails as if the named Python exception had been raised.',
    example: "test.raise_exception ValueError 'Bad value'",
    readOnly: true,
    params: { name: p.text, args: p.rest, kwargs: p.keywords },
    run(_context, { name, args }) {
      throw new PyError(name.replace('salt.exceptions.', ''), args.map(str).join(', ') || name);
    },
  }),
  defineFunction({
    name: 'test.assertion',
    doc: 'Fails unless its argument is true.',
    example: 'test.assertion False',
    readOnly: true,
    params: { assertion: p.value },
    run(_context, { assertion }) {
      if (!isTruthy(assertion)) throw new BrineError('function.failed', 'test.assertion: the value is not true');
      return null;
    },
  }),
  defineFunction({
    name: 'test.cross_test',
    doc: 'Calls another function.',
    example: "test.cross_test test.echo '[hello]'",
    params: { func: p.text, args: p.list.default([]) },
    run: (context, { func, args }) => callFunction(context, func, args),
  }),
  defineFunction({
    name: 'test.try',
    doc: 'Calls another function, and answers None if that fails.',
    example: 'test.try file.read path=/etc/motd',
    params: { module: p.text, return_try_exception: p.bool.default(false), kwargs: p.keywords },
    async run(context, { module, return_try_exception, kwargs }) {
      try {
        return await callFunction(context, module, [], kwargs);
      } catch (error) {
        return return_try_exception ? messageOf(error) : null;
      }
    },
  }),
  defineFunction({
    name: 'test.provider',
    doc: 'The name of what provides a module, or nothing if there is no such module.',
    example: 'test.provider file',
    readOnly: true,
    params: { module: p.text },
    run: (context, { module }) => (context.registry.moduleNames().includes(module) ? providerOf(context, module) : ''),
  }),
  defineFunction({
    name: 'test.fib',
    doc: 'A Fibonacci number, and the seconds that it took.',
    example: 'test.fib 30',
    params: { num: p.int },
    run(_context, { num }) {
      if (num < 0 || num > MAX_FIBONACCI)
        throw new BrineError('argument.invalid', `test.fib: 'num' must be from 0 to ${MAX_FIBONACCI}`);
      return timed(() => {
        let [current, next] = [0n, 1n];
        for (let count = 0; count < num; count++) [current, next] = [next, current + next];
        return int(current);
      });
    },
  }),
  defineFunction({
    name: 'test.collatz',
    doc: 'The Collatz sequence from a number, and the seconds that it took.',
    example: 'test.collatz 27',
    params: { start: p.int },
    run(_context, { start }) {
      if (start < 1) throw new BrineError('argument.invalid', "test.collatz: 'start' must be at least 1");
      return timed(() => {
        const steps: Value[] = [];
        for (let step = BigInt(start); step !== 1n; step = step % 2n ? step * 3n + 1n : step / 2n)
          steps.push(int(step));
        return steps;
      });
    },
  }),
  defineFunction({
    name: 'test.random_hash',
    aliases: ['test.rand_str'],
    doc: 'The hash of a random number from 0 to `size`.',
    example: 'test.random_hash hash_type=sha512',
    readOnly: true,
    params: {
      size: p.int.default(9_999_999_999),
      hash_type: p.oneOf('md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512').optional(),
    },
    async run({ opts }, { size, hash_type }) {
      const { createHash, randomInt } = await import('node:crypto');
      const number = randomInt(Math.min(Math.max(size, 0) + 1, 2 ** 48 - 1));
      return createHash(hash_type ?? setting(opts, 'hash_type'))
        .update(String(number))
        .digest('hex');
    },
  }),
];
