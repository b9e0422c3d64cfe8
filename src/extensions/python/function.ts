import type { Context } from '../../contract/context.ts';
import type { Params } from '../../contract/params.ts';
import type { Dict, Value } from '../../lang/values.ts';

/** One public function of a Python file. */
export interface PythonFunction {
  readonly name: string;
  readonly doc: string;
  readonly params: Params;
  readonly outputter: string;
  readonly pythonFile: string;
  /** `file:line`. */
  readonly place: string;
  call(context: Context, args: Value[], kwargs: Dict): Promise<Value>;
}
