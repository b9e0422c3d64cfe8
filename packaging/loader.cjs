// Runs a command from the pack that scripts/pack.js writes. Each chunk is read when it is first needed.
'use strict';
const { Script } = require('node:vm');

const INDEX_LENGTH_BYTES = 4;
/** Most jobs end before V8's optimising compiler has earned back its cost, which is a third of their CPU. */
const RUNS_ONE_JOB = ['minion-worker.js', 'brine-call.js'];
const UNOPTIMISED_CPU_MS = 1500;

/** Returns the way to load code meanwhile: V8 takes compiled code, Node's too, only under the flags that it was made with. */
function holdOptimiser() {
  const { setFlagsFromString } = require('node:v8');
  let isHeld = true;
  setFlagsFromString('--no-opt');
  const timer = setInterval(() => {
    if (process.cpuUsage().user / 1000 < UNOPTIMISED_CPU_MS) return;
    clearInterval(timer);
    isHeld = false;
    setFlagsFromString('--opt');
  }, 500).unref();
  return (work) => {
    if (!isHeld) return work();
    setFlagsFromString('--opt');
    try {
      return work();
    } finally {
      setFlagsFromString('--no-opt');
    }
  };
}

/** V8 checks too little: code that was compiled by another build of Node, or for another processor, can crash it. */
exports.runtime = `${process.version} ${process.versions.v8} ${process.platform} ${process.arch}`;

/** `read(start, length)` gives bytes of the pack, and `dist` is where the chunks believe that they are. */
exports.loaderOver = (read, dist, requireOutside) => {
  const indexLength = read(0, INDEX_LENGTH_BYTES).readUInt32LE();
  const index = JSON.parse(read(INDEX_LENGTH_BYTES, indexLength).toString());
  const hasCompiledCode = index.runtime === exports.runtime;
  const loaded = new Map();
  let loading = (work) => work();

  function requireOnce(name) {
    if (!loaded.has(name))
      loaded.set(
        name,
        loading(() => requireOutside(name)),
      );
    return loaded.get(name);
  }

  function load(name) {
    if (loaded.has(name)) return loaded.get(name);
    if (RUNS_ONE_JOB.includes(name)) loading = holdOptimiser();
    const [start, sourceLength, codeLength] = index.chunks[name];
    const bytes = read(INDEX_LENGTH_BYTES + indexLength + start, sourceLength + (hasCompiledCode ? codeLength : 0));
    const filename = `${dist}/${name}`;
    const cachedData = hasCompiledCode ? bytes.subarray(sourceLength) : undefined;
    const source = bytes.toString('utf8', 0, sourceLength);
    const chunk = loading(() => new Script(source, { filename, cachedData })).runInThisContext();
    const meta = {
      get url() {
        return require('node:url').pathToFileURL(filename).href;
      },
    };
    loaded.set(name, chunk(load, requireOnce, meta));
    return loaded.get(name);
  }
  return load;
};

exports.load = (name) => {
  const { openSync, readSync } = require('node:fs');
  // It stays open, so that a daemon never mixes its own chunks with those of an upgrade.
  const pack = openSync(`${__dirname}/brine.pack`, 'r');
  const read = (start, length) => {
    const bytes = Buffer.allocUnsafeSlow(length);
    if (readSync(pack, bytes, 0, length, start) < length) throw new Error(`${__dirname}/brine.pack is cut short`);
    return bytes;
  };
  return exports.loaderOver(read, __dirname, require)(name);
};
