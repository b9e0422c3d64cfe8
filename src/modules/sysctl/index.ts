// Questions about kernel parameters.
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { failure } from '../../system/failure.ts';
import { readSystemFile } from '../../system/read.ts';

/** As in sysctl(8): if the first separator is a dot, slashes stand for the dots in a name such as `eth0.10`. */
function pathOf(name: string): string {
  return /^[^/]*\./.test(name) ? name.replace(/[./]/g, (mark) => (mark === '.' ? '/' : '.')) : name;
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'sysctl.get',
    doc: 'The value of a kernel parameter, or a sentence if there is none to read.',
    example: 'sysctl.get net.ipv4.ip_forward',
    readOnly: true,
    params: { name: p.text },
    run({ job }, { name }) {
      const path = pathOf(name);
      const value = path.split('/').includes('..') ? undefined : readSystemFile(`/proc/sys/${path}`);
      if (value !== undefined) return value.trimEnd();
      // Not an error, since templates ask in order to learn whether the kernel has it.
      job.fail(1, failure('function.failed'));
      return `sysctl: cannot read /proc/sys/${path}`;
    },
  }),
];
