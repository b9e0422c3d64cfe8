import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { repr } from '../../src/lang/repr.ts';
import { Dict, float, int, tuple } from '../../src/lang/values.ts';
import { manifestSchema } from '../../src/link/protocol.ts';
import { parseAddress } from '../../src/system/address.ts';
import { RemoteClock } from '../../src/link/clock.ts';
import { decodeValue, encodeValue } from '../../src/link/codec.ts';
import { FrameReader, FrameWriter } from '../../src/link/frames.ts';
import { readProxyHeader } from '../../src/link/proxy-header.ts';
import { Resolver } from '../../src/link/resolver.ts';
import { entryReader } from '../../src/link/some-entries.ts';
import { plainToValue, valueToPlain } from '../../src/state/run/plain.ts';

const seeded = { seed: 11, numRuns: 300 };
const key = fc.oneof(fc.string({ unit: 'binary' }), fc.constant('__proto__'), fc.integer(), fc.constant(null));
const scalar = fc.oneof(key, fc.boolean(), fc.bigInt().map(int), fc.double().map(float), fc.uint8Array());
const valuesOf = (...more) =>
  fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      scalar,
      fc.array(tie('value'), { maxLength: 4 }),
      fc.array(fc.tuple(key, tie('value')), { maxLength: 4 }).map((entries) => new Dict(entries)),
      ...more.map((make) => make(tie('value'))),
    ),
  })).value;

describe('values', () => {
  test('cross the link unchanged', () => {
    fc.assert(
      fc.property(valuesOf(), (value) => repr(decodeValue(encodeValue(value))) === repr(value)),
      seeded,
    );
  });

  test('in a dict can be read by name, without the others', () => {
    const long = [fc.string({ minLength: 300, maxLength: 300 }), fc.array(fc.double().map(float), { minLength: 17 })];
    const entries = fc.array(fc.tuple(key, fc.oneof(valuesOf(), ...long, fc.bigInt({ min: 2n ** 70n }))), {
      maxLength: 40,
      size: 'max',
    });
    const holds = (pairs) => {
      const names = pairs.flatMap(([name], index) => (typeof name === 'string' && index % 3 === 0 ? [name] : []));
      const bytes = encodeValue(new Dict([...pairs, ['never wanted', 1]]));
      const [whole, some] = [decodeValue(bytes), entryReader(new Set(names))(bytes)];
      const wanted = [...whole.keys()].filter((name) => typeof name !== 'string' || names.includes(name));
      expect(wanted.map((name) => repr(some.get(name)))).toEqual(wanted.map((name) => repr(whole.get(name))));
      expect(some.has('never wanted')).toBe(false);
    };
    fc.assert(fc.property(entries, holds), seeded);
    expect(() => entryReader(new Set())(Uint8Array.of(0x82, 0xa1, 0x61))).toThrow(/malformed/);
  });

  test('come out of a checkpoint unchanged, tuples included', () => {
    const holds = (value) => {
      const stored = encodeValue(plainToValue({ map: new Map([[1, value]]), absent: undefined }));
      expect(repr(valueToPlain(decodeValue(stored)).map.get(1))).toBe(repr(value));
    };
    fc.assert(
      fc.property(
        valuesOf((item) => fc.array(item, { maxLength: 3 }).map(tuple)),
        holds,
      ),
      seeded,
    );
  });

  test('that are malformed or too deep are refused by name', () => {
    const holds = (bytes) => {
      try {
        decodeValue(bytes);
        return true;
      } catch (error) {
        return error.message.includes('the data is malformed');
      }
    };
    fc.assert(fc.property(fc.uint8Array({ minLength: 1 }), holds), { ...seeded, numRuns: 3000 });
    expect(() => decodeValue(Buffer.concat([Buffer.alloc(600, 0x91), Buffer.of(0)]))).toThrow('nested more than 500');
  });
});

describe('frames', () => {
  test('carry messages whole, however the stream is cut up', async () => {
    const sizes = fc.array(fc.constantFrom(1, 100, 65_535, 65_536, 65_537, 131_072, 200_000), { maxLength: 6 });
    const holds = async (lengths, cut) => {
      const [stream, received] = [new PassThrough(), []];
      const reader = new FrameReader(1 << 20, { message: (bytes) => received.push(bytes) });
      const [writer, messages] = [
        new FrameWriter(stream, () => {}),
        lengths.map((size, index) => Buffer.alloc(size, index)),
      ];
      messages.forEach((message) => writer.send(message));
      stream.on('data', (chunk) => {
        for (let start = 0; start < chunk.length; start += cut) reader.push(chunk.subarray(start, start + cut));
      });
      await expect.poll(() => received.length, { interval: 1 }).toBe(messages.length);
      return Buffer.concat(received.sort(Buffer.compare)).equals(Buffer.concat(messages));
    };
    await fc.assert(fc.asyncProperty(sizes, fc.integer({ min: 700, max: 70_000 }), holds), { ...seeded, numRuns: 40 });
  });

  test('let a heartbeat and a small message pass a large one', async () => {
    const [stream, order] = [new PassThrough(), []];
    const reader = new FrameReader(1 << 24, {
      message: ({ length }) => order.push(length),
      ping: () => order.push('ping'),
    });
    const writer = new FrameWriter(stream, () => {});
    writer.send(Buffer.alloc(1 << 22));
    writer.send(Buffer.alloc(1));
    writer.heartbeat('ping', Buffer.alloc(8));
    stream.on('data', (chunk) => reader.push(chunk));
    await expect.poll(() => order).toEqual(['ping', 1, 1 << 22]);
  });
});

test('a PROXY header is read at any cut, and other bytes are left alone', () => {
  const binary = Buffer.concat([
    Buffer.from('\r\n\r\n\0\r\nQUIT\n'),
    Buffer.of(0x21, 0x11, 0, 12, 10, 0, 0, 7),
    Buffer.alloc(8),
  ]);
  for (const [header, address] of [
    [Buffer.from('PROXY TCP6 2001:db8::7 ::1 1 2\r\n'), '2001:db8::7'],
    [binary, '10.0.0.7'],
  ]) {
    for (let end = 1; end < header.length; end++) expect(readProxyHeader(header.subarray(0, end))).toBe('incomplete');
    expect(readProxyHeader(Buffer.concat([header, Buffer.of(0x16)]))).toEqual({ length: header.length, address });
  }
  for (const other of ['\x16\x03', 'POST /', 'GET /']) expect(readProxyHeader(Buffer.from(other))).toBe('none');
  for (const bad of ['PROXY TCP4 \x1b[31m x 1 2\r\n', 'PROXY TCP6 10.0.0.1 x 1 2\r\n', `PROXY ${'x'.repeat(200)}`])
    expect(() => readProxyHeader(Buffer.from(bad))).toThrow('malformed');
});

test("the master's clock is never read early, whatever the skew and the delays", () => {
  const readings = fc.array(fc.tuple(fc.nat(5000), fc.nat(5000)), { minLength: 1 });
  const holds = (skew, delays) => {
    let steady = 0;
    const clock = new RemoteClock(() => steady);
    for (const [there, back] of delays) {
      clock.observe(steady + there + skew, steady, (steady += there + back));
      expect(clock.now() - (steady + skew)).toBeGreaterThanOrEqual(0);
      expect(clock.now() - (steady + skew)).toBeLessThanOrEqual(there);
    }
  };
  fc.assert(fc.property(fc.integer(), readings, holds), seeded);
});

test.each([
  ['salt', 'salt', 4506],
  ['salt:99', 'salt', 99],
  ['fd00::1', 'fd00::1', 4506],
  ['[fd00::1]:99', 'fd00::1', 99],
  ['wss://lb/brine', 'lb', 443],
])('the master %s is %s, port %i', (text, host, port) => {
  expect(parseAddress(text, 4506)).toMatchObject({ host, port });
});

test.each(['http://lb', 'salt:0', 'a b', ''])("the master '%s' is refused", (text) => {
  expect(() => parseAddress(text, 4506)).toThrow('cannot be used');
});

test('a resolver that turns slow or fails is named, and the last addresses are used', async () => {
  const [known, warnings] = [[{ address: '10.0.0.1', family: 4 }], []];
  const answers = [async () => known, () => Promise.reject(new Error('refused')), () => new Promise(() => {})];
  const resolver = new Resolver(
    (message) => warnings.push(message),
    () => answers.shift()(),
  );
  for (let round = 0; round < 3; round++) expect(await resolver.resolve('salt')).toBe(known);
  expect(warnings).toEqual([expect.stringContaining('failed (refused)'), expect.stringContaining('over a second')]);
});

test('a manifest with a malformed entry is refused, since its hashes become names of files', () => {
  const hash = 'a'.repeat(64);
  const isTaken = (files) =>
    manifestSchema.safeParse({ files, directories: [], emptyDirectories: [], symlinks: [] }).success;
  expect(
    isTaken([
      ['a', 1, 0o644, hash],
      ['b', 2 ** 40, 0, null],
    ]),
  ).toBe(true);
  const wrong = [
    null,
    'abcd',
    ['a', 1, 1],
    ['a', 1, 1, null, 1],
    [1, 1, 1, hash],
    ['a', 1.5, 1, hash],
    ['a', 1, '1', hash],
    ['a', 1, 1, [hash]],
    ['a', 1, 1, `../${hash}`],
    ['a', 1, 1, `${hash}\n`],
  ];
  expect(wrong.filter((entry) => isTaken([entry]))).toEqual([]);
  expect(isTaken({})).toBe(false);
});
