// Snapshots as rows, with what each added to a table and removed from it.
import { restoreButton, tagButton } from "./actions.js";
import { unless } from "./api.js";
import { h } from "./dom.js";
import { count, rows, time, words } from "./format.js";
import { href } from "./route.js";
import { pastHref } from "./table.js";
import { badge, bar, grid, note } from "./widgets.js";

export const PAGE = 50;
// More equal loads than this on a page are a routine, not a slip.
const MOST_REPEATS = 3;
const UPKEEP = {
  inline_flush: "flush",
  merge_adjacent: "merge",
  rewrite_delete: "rewrite",
  compacted_table: "compaction",
};
const KINDS = {
  ...UPKEEP,
  inserted_into_table: "insert",
  inlined_insert: "insert",
  deleted_from_table: "delete",
  inlined_delete: "delete",
  altered_table: "alter",
  dropped_table: "drop",
};

export const fetchTags = async (lake) => (await unless(["forbidden"], lake.list("tags"), { items: [] })).items;

/** What a snapshot did to a table. `counts` are the table's at that snapshot and then at the one before, if any. */
export function tableEntry(snapshot, table, [counts, before]) {
  const kinds = snapshot.changes.filter(({ id }) => id === table.id).map(({ kind }) => kind);
  // A rewrite takes rows out of one file and puts them into another.
  const isUpkeep = kinds.length > 0 && kinds.every((kind) => Object.hasOwn(UPKEEP, kind));
  const moved = isUpkeep ? Math.min(counts.rows_added, counts.rows_removed) : 0;
  // A flush is also logged as a delete if it moves some into files.
  const shown = kinds.includes("inline_flush") && counts.rows_removed === 0 ? ["inline_flush"] : kinds;
  return {
    snapshot,
    table,
    counts,
    labels: [...new Set(shown.map((kind) => KINDS[kind] ?? words(kind)))],
    added: counts.rows_added - moved,
    removed: counts.rows_removed - moved,
    growth: counts.size_bytes - (before?.size_bytes ?? 0),
  };
}

/** Sets `repeats` on a load with as many rows as an earlier one of its table, and its message or its bytes. */
function markRepeats(entries) {
  const isLoad = ({ added, labels, counts }) =>
    added > 1 && counts.exact && labels.every((label) => label === "insert" || label === "create");
  const loads = entries.filter(isLoad);
  const isAlike = (one, other) =>
    (one.snapshot.message && one.snapshot.message === other.snapshot.message) ||
    (one.growth > 0 && one.growth === other.growth);
  for (const group of Map.groupBy(loads, (entry) => `${entry.table.id} ${entry.added}`).values()) {
    for (const entry of group.length <= MOST_REPEATS ? group : []) {
      entry.repeats = group.find(
        (other) => other.snapshot.id < entry.snapshot.id && isAlike(entry, other),
      )?.snapshot.id;
    }
  }
}

function change(added, removed) {
  if (added === 0 && removed === 0) return h("span", { class: "muted" }, "0");
  return [
    added !== 0 && h("span", { class: "added" }, `+${count(added)}`),
    " ",
    removed !== 0 && h("span", { class: "removed" }, `−${count(removed)}`),
  ];
}

/**
 * Draws entries, newest first. One without a table has only `snapshot` and `labels`. In the history of the lake the
 * route has no name. `older` is the snapshot with which the next page begins.
 */
export function timeline(lake, route, { entries, tags, older }) {
  const counted = entries.filter((entry) => entry.table);
  markRepeats(counted);
  const most = Math.max(1, ...counted.flatMap(({ added, removed }) => [added, removed]));
  const numbers = ({ counts, added, removed }) => [
    [!counts.exact && "about ", change(added, removed)],
    [bar(added / most, "added"), bar(removed / most, "removed")],
    change(counts.files_added, counts.files_removed),
    rows(counts),
  ];
  const toRow = (entry, i) => {
    const { snapshot, table } = entry;
    const isFirst = entries[i - 1]?.snapshot !== snapshot;
    const exists = table && !entry.labels.includes("drop");
    const link = (target, label, text) =>
      h("a", { href: target, "aria-label": `${label} at snapshot ${snapshot.id}` }, text);
    const tableLink = (label, text) => link(pastHref(lake, "table", table, snapshot.id), label, text);
    return [
      isFirst &&
        (route.name && exists
          ? tableLink("The table", String(snapshot.id))
          : link(href(lake.name, "tables", null, { snapshot: snapshot.id }), "The lake", String(snapshot.id))),
      isFirst && [time(snapshot.time), h("div", { class: "muted" }, snapshot.author)],
      [
        isFirst && snapshot.message && h("div", { class: "message" }, snapshot.message),
        !route.name && table && [exists ? tableLink(table.table, table.table) : table.table, " "],
        entry.labels.map((label) => badge(label)),
        isFirst && tags.filter((tag) => tag.snapshot === snapshot.id).map((tag) => badge(`tag ${tag.name}`, "good")),
        entry.repeats !== undefined && badge(`Loaded twice? Like snapshot ${entry.repeats}`, "warning"),
      ],
      ...(table ? numbers(entry) : [null, null, null, null]),
      h(
        "div",
        { class: "actions" },
        isFirst && tagButton(lake, snapshot),
        exists && restoreButton(lake, table, snapshot),
      ),
    ];
  };
  const turn = (text, from) => h("a", { href: href(lake.name, "history", route.name, { ...route.query, from }) }, text);
  return [
    grid(
      "Snapshots",
      ["#Snapshot", "When", "What", "#Rows", "Scale", "#Files", "#Rows after", "Actions"],
      entries.map(toRow),
    ),
    counted.some((entry) => !entry.counts.exact) &&
      note("“About” marks snapshots whose rows share a file that Tarn did not read."),
    h(
      "div",
      { class: "actions" },
      route.query.from && turn("Newest", null),
      older !== undefined && turn("Older", older),
    ),
  ];
}
