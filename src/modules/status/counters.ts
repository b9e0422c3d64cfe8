// The kernel's counters, from /proc.
import { Dict, dict, float, int, type Value } from '../../lang/values.ts';
import { readSystemFile, wordsByLine } from '../../system/read.ts';

const CPU_FIELDS = 'user nice system idle iowait irq softirq steal'.split(' ');
const DISK_FIELDS = (
  'major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed writes_merged ' +
  'sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io'
).split(' ');
const INTERFACE_FIELDS = [
  'iface',
  ...'bytes packets errs drop fifo frame compressed multicast'.split(' ').map((field) => `rx_${field}`),
  ...'bytes packets errs drop fifo colls carrier compressed'.split(' ').map((field) => `tx_${field}`),
];

const rowsOf = (file: string) => wordsByLine(readSystemFile(`/proc/${file}`));

/** Counters outgrow 2^53. */
function counter(text = ''): Value {
  return /^-?\d+$/.test(text) ? int(BigInt(text)) : text;
}

function named(fields: readonly string[], values: readonly string[]): Dict {
  return new Dict(fields.map((field, index) => [field, counter(values[index])]));
}

export function loadavg(): Dict {
  const [values = []] = rowsOf('loadavg');
  return new Dict(['1-min', '5-min', '15-min'].map((period, index) => [period, float(Number(values[index]))]));
}

export function cpustats(): Dict {
  const describe = (name: string, values: string[]): Value => {
    if (name === 'cpu') return named(CPU_FIELDS, values);
    if (name !== 'intr' && name !== 'softirq') return counter(values[0]);
    return dict({ total: counter(values[0]), [name === 'intr' ? 'irqs' : 'softirqs']: values.slice(1).map(counter) });
  };
  return new Dict(rowsOf('stat').map(([name = '', ...values]) => [name, describe(name, values)]));
}

export function meminfo(): Dict {
  return new Dict(rowsOf('meminfo').map(([name = '', value, unit]) => [name.replace(':', ''), dict({ value, unit })]));
}

/** Of the last processor. */
export function cpuinfo(): Dict {
  const pairs = (readSystemFile('/proc/cpuinfo') ?? '').matchAll(/^(.+?)[ \t]*:[ \t]*(.*)$/gm);
  return new Dict(
    Array.from(pairs, ([, key, value]) => [key!, key === 'flags' ? value!.trim().split(' ') : value!.trim()]),
  );
}

export function diskstats(): Dict {
  return new Dict(rowsOf('diskstats').map((row) => [row[2]!, named(DISK_FIELDS, row)]));
}

export function vmstats(): Dict {
  return new Dict(rowsOf('vmstat').map(([name, value]) => [name!, counter(value)]));
}

/** Each line of names is followed by a line of values. */
export function netstats(): Dict {
  const rows = rowsOf('net/netstat');
  return new Dict(
    rows.flatMap(([group = '', ...fields], index) =>
      index % 2 ? [] : [[group.replace(':', ''), named(fields, rows[index + 1]?.slice(1) ?? [])]],
    ),
  );
}

export function netdev(): Dict {
  const rows = wordsByLine(readSystemFile('/proc/net/dev')?.replaceAll(':', ' ')).slice(2);
  return new Dict(rows.map((row) => [row[0]!, named(INTERFACE_FIELDS, row)]));
}
