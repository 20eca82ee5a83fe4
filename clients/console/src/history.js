// The snapshots that changed a table, with what each added and removed.
import { restoreButton, tagButton } from "./actions.js";
import { unless } from "./api.js";
import { h } from "./dom.js";
import { count, rows, time, words } from "./format.js";
import { href } from "./route.js";
import { findTable, nameAt, tableHeading } from "./table.js";
import { badge, bar, deferred, empty, grid, note } from "./widgets.js";

const PAGE = 50;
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

function toEntry(table, snapshot, counts, before) {
  const kinds = snapshot.changes.filter(({ id }) => id === table.id).map(({ kind }) => kind);
  const naming = table.history.names.findIndex((name) => name.begin_snapshot === snapshot.id);
  // A rewrite takes rows out of one file and puts them into another.
  const moved =
    kinds.length > 0 && kinds.every((kind) => Object.hasOwn(UPKEEP, kind))
      ? Math.min(counts.rows_added, counts.rows_removed)
      : 0;
  return {
    ...snapshot,
    counts,
    labels: [
      ...new Set(
        [naming >= 0 && (naming === 0 ? "create" : "name"), ...kinds.map((kind) => KINDS[kind] ?? words(kind))].filter(
          Boolean,
        ),
      ),
    ],
    added: counts.rows_added - moved,
    removed: counts.rows_removed - moved,
    growth: counts.size_bytes - (before?.size_bytes ?? 0),
  };
}

/** Sets `repeats` on a load with as many rows as an earlier one, and its message or its bytes. */
function markRepeats(entries) {
  const loads = entries.filter((entry) => entry.added > 1 && entry.removed === 0 && entry.counts.exact);
  for (const group of Map.groupBy(loads, (entry) => entry.added).values()) {
    for (const entry of group.length <= MOST_REPEATS ? group : []) {
      entry.repeats = group.find(
        (other) => other.id < entry.id && (other.message === entry.message || other.growth === entry.growth),
      )?.id;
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

async function timeline(lake, route, table) {
  const from = route.query.from ?? table.snapshot.id;
  const [{ items }, { items: tags }] = await Promise.all([
    lake.list("snapshots", { table: nameAt(table, Number(from)) ?? table.table, snapshot: from }, PAGE + 1),
    unless(["forbidden"], lake.list("tags"), { items: [] }),
  ]);
  if (items.length === 0) return empty("Every snapshot that changed this table has expired.");
  const counts = (
    await lake.counts(
      table.id,
      items.map(({ id }) => id),
    )
  ).reverse();
  const entries = items.slice(0, PAGE).map((snapshot, i) => toEntry(table, snapshot, counts[i], counts[i + 1]));
  markRepeats(entries);
  const most = Math.max(1, ...entries.flatMap(({ added, removed }) => [added, removed]));
  const toRow = (entry) => [
    h(
      "a",
      {
        href: href(lake.name, "table", route.name, { snapshot: entry.id }),
        "aria-label": `The table at snapshot ${entry.id}`,
      },
      String(entry.id),
    ),
    [time(entry.time), h("div", { class: "muted" }, entry.author)],
    [
      entry.message && h("div", { class: "message" }, entry.message),
      entry.labels.map((label) => badge(label)),
      tags.filter((tag) => tag.snapshot === entry.id).map((tag) => badge(`tag ${tag.name}`, "good")),
      entry.repeats !== undefined && badge(`Loaded twice? Like snapshot ${entry.repeats}`, "warning"),
    ],
    [!entry.counts.exact && "about ", change(entry.added, entry.removed)],
    [bar(entry.added / most, "added"), bar(entry.removed / most, "removed")],
    change(entry.counts.files_added, entry.counts.files_removed),
    rows(entry.counts),
    h("div", { class: "actions" }, tagButton(lake, entry.id), restoreButton(lake, table, entry.id)),
  ];
  const link = (text, first) => h("a", { href: href(lake.name, "history", route.name, { from: first }) }, text);
  return [
    grid(
      "Snapshots",
      ["#Snapshot", "When", "What", "#Rows", "Scale", "#Files", "#Rows after", "Actions"],
      entries.map(toRow),
    ),
    entries.some((entry) => !entry.counts.exact) &&
      note("“About” marks snapshots whose rows share a file that Tarn did not read."),
    h(
      "div",
      { class: "actions" },
      route.query.from && link("Newest", null),
      items.length > PAGE && link("Older", items[PAGE].id),
    ),
  ];
}

export async function historyView(lake, route) {
  const table = await findTable(lake, route);
  return [
    tableHeading(lake, route, table),
    h(
      "div",
      { class: "card" },
      deferred(() => timeline(lake, route, table)),
    ),
  ];
}
