// Asks the host's python3 what it makes of each input.
import { execFileSync } from 'node:child_process';

/** `source` defines `answer(*input)`. An exception in it is the answer 'error'. */
export function askPython(source, inputs) {
  const program = `import json, sys, warnings
warnings.simplefilter('ignore')
${source}
def attempt(arguments):
    try:
        return answer(*arguments)
    except Exception:
        return 'error'
json.dump([attempt(arguments) for arguments in json.load(sys.stdin)], sys.stdout)`;
  return JSON.parse(execFileSync('python3', ['-c', program], { input: JSON.stringify(inputs), maxBuffer: 1 << 28 }));
}
