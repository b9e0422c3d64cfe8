// The bounds on what crosses a link. docs/limits.md lists them.

const MIB = 1 << 20;

/** Larger messages travel in parts of this size, between which heartbeats and small messages pass. */
export const MAX_FRAME_BYTES = 64 * 1024;
export const MAX_RESULT_BYTES = 64 * MIB;
export const MAX_MESSAGE_BYTES = MAX_RESULT_BYTES + MIB;
/** Before its key is accepted, a peer can only ask to be accepted. */
export const MAX_GREETING_BYTES = 4096;
/** A WebSocket message carries whatever TLS records are waiting: a frame or two. */
export const MAX_WEBSOCKET_BYTES = MIB;
export const MAX_JOB_BYTES = 16 * MIB;
export const MAX_GRAINS_BYTES = 4 * MIB;
export const MAX_EVENT_BYTES = MIB;
/** For all of one minion's entries. */
export const MAX_MINE_BYTES = 16 * MIB;
/** A minion's grains, and its pillar, as a syndic passes them up. */
export const MAX_RELAYED_DATA_BYTES = 16 * MIB;
/** In one message between a syndic and its upper master. */
export const MAX_RELAYED_ITEMS = 1000;
export const MAX_VALUE_DEPTH = 500;
export const FILE_CHUNK_BYTES = MIB / 2;
/** Files of up to this size can be asked for together. */
export const SMALL_FILE_BYTES = 16 * 1024;
export const FILES_AT_ONCE = 64;

export function describeBytes(bytes: number): string {
  return bytes < MIB ? `${bytes} bytes` : `${Number((bytes / MIB).toFixed(1))} MiB`;
}
