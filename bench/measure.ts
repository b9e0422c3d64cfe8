import { readdirSync, readFileSync } from 'node:fs';

export function report(what, figure, unit = '') {
  const shown = typeof figure === 'number' ? Number(figure.toPrecision(3)) : figure;
  console.log(`  ${what.padEnd(64)} ${String(shown).padStart(8)} ${unit}`);
}

export const median = (figures) => figures.toSorted((left, right) => left - right)[figures.length >> 1];

/** Of all its threads. Unlike `stat`, this does not count in hundredths of a second. */
export function cpuMs(pid) {
  const ofThread = (id) => parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'latin1')) / 1e6;
  return readdirSync(`/proc/${pid}/task`).reduce((total, id) => total + ofThread(id), 0);
}

/** `VmRSS` is the present figure, and `VmHWM` the highest so far. */
export function megabytes(pid, field = 'VmRSS') {
  return (parseInt(readFileSync(`/proc/${pid}/status`, 'latin1').split(`${field}:`)[1]) * 1024) / 1e6;
}

/** A master compiles pillar and lists files in processes of its own, which end when they have been idle for a while. */
export function helpersOf(pid) {
  const isChild = (id) => {
    try {
      return readFileSync(`/proc/${id}/status`, 'latin1').includes(`\nPPid:\t${pid}\n`);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').filter((id) => /^\d+$/.test(id) && isChild(id));
}

export const sum = (figures) => figures.reduce((total, figure) => total + figure, 0);

export const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length;

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The medians of the time that `work` takes, and of the CPU that it costs the process `pid`. */
export async function repeated(times, pid, work) {
  const [wall, cpu] = [[], []];
  for (let round = 0; round < times; round++) {
    const before = cpuMs(pid);
    wall.push(await timed(work));
    cpu.push(cpuMs(pid) - before);
  }
  return { wall: median(wall), cpu: median(cpu) };
}
