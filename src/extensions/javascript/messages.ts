// What passes between Brine and the thread of one JavaScript file.
import type { Data, DataObject } from '../../../types/extension.d.ts';

export interface Compiled {
  /** CommonJS, with the lines of the original. */
  readonly code: string;
  /** The file behind each relative import. */
  readonly imports: Readonly<Record<string, string>>;
}

export interface ThreadData {
  readonly entry: string;
  readonly files: Readonly<Record<string, Compiled>>;
}

export interface ParamShape {
  readonly type: string;
  readonly choices?: string[];
  readonly fallback?: { readonly value?: Data };
  readonly isKeywordOnly?: boolean;
}

export interface Described {
  readonly name: string;
  readonly doc: string;
  readonly example: string;
  readonly params: Record<string, ParamShape>;
  readonly unsafeToRepeat: boolean;
  readonly hasReaction: boolean;
}

export interface Description {
  readonly functions: Described[];
  readonly states: Described[];
  readonly exported: string[];
}

export type Work =
  | { readonly what: 'describe' }
  | { readonly what: 'run' | 'plan' | 'react' | 'hook'; readonly name: string; readonly input: Data }
  | { readonly what: 'apply'; readonly plan: number };

export interface Fault {
  readonly code: string | undefined;
  readonly message: string;
  readonly stack: string;
}

export type ToThread =
  | { readonly kind: 'work'; readonly id: number; readonly work: Work; readonly scope: DataObject }
  | { readonly kind: 'answer'; readonly id: number; readonly value?: Data; readonly fault?: Fault };

export type FromThread =
  | { readonly kind: 'done'; readonly id: number; readonly value?: unknown; readonly fault?: Fault }
  | { readonly kind: 'log'; readonly level: 'debug' | 'info' | 'warning' | 'error'; readonly message: string }
  | {
      readonly kind: 'call';
      readonly id: number;
      readonly within: number;
      readonly call: [string, Data[], DataObject];
    };
