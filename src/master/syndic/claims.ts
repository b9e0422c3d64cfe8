// Checks what a syndic says in a minion's name, as if that minion had said it.
import { Dict } from '../../lang/values.ts';
import { decodeDict, encodeValue } from '../../link/codec.ts';
import { idProblem } from '../../link/protocol.ts';
import type { EventReport, RosterEntry } from '../../link/syndic.ts';
import { mayUseTag } from '../../link/tags.ts';

/** It is shown on terminals, and PostgreSQL cannot store a NUL. */
export const printable = (text: string) => text.replace(/\p{C}/gu, '?');

/** What the minion may send itself, and what its own master says of its coming and going. */
export function isAboutMinion(id: string, tag: string): boolean {
  return (
    mayUseTag(id, tag) ||
    [`salt/minion/${id}/start`, `brine/minion/${id}/left`, `brine/minion/${id}/cloned`].includes(tag)
  );
}

export function unlessMalformed<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Undefined if the id cannot be used. Malformed data would fail every target that reads it, so it counts as none. */
export function checkedEntry(entry: RosterEntry): RosterEntry | undefined {
  const { id, away, address, version, conflict, data } = entry;
  if (idProblem(id)) return undefined;
  const read = (bytes: Uint8Array | null) => bytes && unlessMalformed(() => decodeDict(bytes));
  const grains = data && read(data.grains);
  return {
    ...entry,
    fingerprint: printable(entry.fingerprint),
    stamp: printable(entry.stamp),
    away: away && { ...away, reason: printable(away.reason) },
    address: address && printable(address),
    version: version && printable(version),
    conflict: conflict && printable(conflict),
    data: data && {
      grains: grains ? encodeValue(grains.set('id', id)) : null,
      pillar: read(data.pillar) ? data.pillar : null,
    },
  };
}

/** The event's data, unless it may not be sent. Reactors trust its `id`. */
export function checkedEvent({ minion, tag, data }: EventReport): Dict | undefined {
  const content = isAboutMinion(minion, tag) ? unlessMalformed(() => decodeDict(data)) : undefined;
  if (!(content instanceof Dict)) return undefined;
  if (content.get('cmd') === '_minion_event') content.set('tag', tag);
  return content.set('id', minion);
}
