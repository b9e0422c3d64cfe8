import { documentFunctions } from '../modules/sys/index.ts';
import type { Dict } from '../lang/values.ts';
import { createRegistry } from '../runtime/registry.ts';

/** `brine -d` answers from this installation, and asks no minion. */
export function functionDocs(opts: Dict, patterns: readonly string[]): Promise<Dict> {
  return documentFunctions(createRegistry(opts), patterns);
}
