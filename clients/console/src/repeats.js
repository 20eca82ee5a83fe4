// Finding the loads of a table that seem to have been made twice. It compares no values.

// More equal loads than this are a routine, not a slip.
const MOST_REPEATS = 3;

const actionOf = (entry, ...kinds) => entry.actions.find(({ kind }) => kinds.includes(kind));
const loadOf = (entry) => actionOf(entry, "insert", "load", "overwrite");

/** For two loads with as many rows. */
function isAlike(one, other) {
  const messages = [one, other].map(({ snapshot }) => snapshot.message);
  const files = [one, other].map((entry) => loadOf(entry).written);
  if (messages[0] && messages[0] === messages[1]) return true;
  if (files.includes(undefined)) return false;
  // A compaction leaves nothing of the files that Tarn did not register, but their number of rows.
  if (files.some(({ rows }) => rows !== one.added)) return !messages[0] || !messages[1];
  const [first, second] = files;
  return first.size_bytes === second.size_bytes && (!first.digest || !second.digest || first.digest === second.digest);
}

/** Whether the entry is a revert of the load, or a restore to before it. */
const takesBack = (entry, { snapshot: { id } }) =>
  entry.actions.some(({ kind, snapshot }) =>
    kind === "revert" ? snapshot === id : kind === "restore" && snapshot < id,
  );

/** Whether later entries may have removed the rows of a load. */
function isUndone(load, later) {
  const deletes = later.filter(
    (entry) => entry.followsGap || !actionOf(entry, "revert", "restore", "flush", "compact"),
  );
  return (
    later.some((entry) => takesBack(entry, load)) ||
    deletes.reduce((sum, entry) => sum + entry.counts.rows_removed, 0) >= load.added
  );
}

/** Sets `repeats` to the snapshot of an earlier load that is like this one. The entries are one table's, newest first. */
export function markRepeats(entries) {
  const loads = entries.filter((entry) => loadOf(entry) && entry.added > 1 && entry.counts.exact && !entry.followsGap);
  for (const group of Map.groupBy(loads, ({ added }) => added).values()) {
    for (const [i, load] of group.length <= MOST_REPEATS ? group.entries() : []) {
      const place = entries.indexOf(load);
      const isMended = (first) =>
        entries.slice(0, place).some((entry) => takesBack(entry, load) || takesBack(entry, first));
      const isRepeated = (first) =>
        isAlike(load, first) && !isUndone(first, entries.slice(place, entries.indexOf(first))) && !isMended(first);
      load.repeats = group.slice(i + 1).find(isRepeated)?.snapshot.id;
    }
  }
}
