// The `file` module.
import type { FunctionDeclaration, StateDeclaration } from '../../contract/declare.ts';
import { appendFunctions, appendStates } from './edits/append.ts';
import { blockFunction, blockState } from './edits/block.ts';
import { commentFunctions, commentStates } from './edits/comment.ts';
import { keyvalueState } from './edits/keyvalue.ts';
import { lineFunction, lineState } from './edits/line.ts';
import { replaceFunctions, replaceState } from './edits/replace.ts';
import { backupFunctions } from './functions/backups.ts';
import { changing } from './functions/change.ts';
import { find } from './functions/find.ts';
import { inspecting } from './functions/inspect.ts';
import { managing } from './functions/managing.ts';
import { reading } from './functions/read.ts';
import { sedFunctions } from './functions/sed.ts';
import { accumulated } from './states/accumulated.ts';
import { cached, notCached } from './states/cached.ts';
import { copy, rename } from './states/copy.ts';
import { decode } from './states/decode.ts';
import { directory } from './states/directory.ts';
import { hardlink, symlink } from './states/links.ts';
import { managed } from './states/managed.ts';
import { patch } from './states/patch.ts';
import { absent, exists, missing, mknod, touch } from './states/presence.ts';
import { pruned } from './states/pruned.ts';
import { recurse } from './states/recurse.ts';
import { serialize } from './states/serialize.ts';
import { retentionSchedule, tidied } from './states/tidy.ts';

export { notes } from './notes.ts';

export const functions: FunctionDeclaration[] = [
  ...inspecting,
  ...reading,
  ...changing,
  ...managing,
  ...backupFunctions,
  find,
  ...appendFunctions,
  ...commentFunctions,
  ...replaceFunctions,
  ...sedFunctions,
  blockFunction,
  lineFunction,
];

export const states: StateDeclaration[] = [
  managed,
  serialize,
  decode,
  accumulated,
  directory,
  recurse,
  symlink,
  hardlink,
  copy,
  rename,
  absent,
  pruned,
  exists,
  missing,
  touch,
  mknod,
  tidied,
  retentionSchedule,
  cached,
  notCached,
  patch,
  ...appendStates,
  ...commentStates,
  replaceState,
  blockState,
  lineState,
  keyvalueState,
];
