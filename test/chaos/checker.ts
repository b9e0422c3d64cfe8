// Compares the marks that jobs left on disk with what the store says of them.

/** One line for each broken promise. */
export function violations({ accepted, assignments, marks }) {
  const found = [];
  const stored = new Map(assignments.map(({ jid, key }) => [jid, key]));
  for (const [jid, key] of accepted) if (stored.get(jid) !== key) found.push(`accepted and not stored: ${jid}`);
  if (new Set(stored.values()).size < stored.size) found.push('one submission made two jobs');

  const unexplained = new Map([...marks].map(([minion, lines]) => [minion, new Set(lines)]));
  for (const { jid, minion, status, marks: own } of assignments) {
    const counts = own.map((mark) => marks.get(minion).filter((line) => line === mark).length);
    const report = (what) => found.push(`${what}: ${jid} on ${minion} is ${status}, with marks ${counts}`);
    if (counts.some((count) => count > 1)) report('ran twice');
    if (status === 'expired' && counts.some(Boolean)) report('expired and ran');
    if (status === 'succeeded' && !counts.every(Boolean)) report('succeeded and did not run');
    // Every minion came back with its journal, so not even `lost` is a true answer.
    if (!['succeeded', 'expired', 'interrupted'].includes(status)) report('no true final status');
    for (const mark of own) unexplained.get(minion).delete(mark);
  }
  for (const [minion, lines] of unexplained)
    for (const mark of lines) found.push(`ran unrecorded: ${mark} on ${minion}`);
  return found;
}
