// Snapshots as rows: who did what, and what it added to a table and removed from it.
import { cloneButton, restoreButton, revertButton, tagButton } from "./actions.js";
import { unless } from "./api.js";
import { h } from "./dom.js";
import { count, rows, time } from "./format.js";
import { href } from "./route.js";
import { pastHref } from "./table.js";
import { badge, bar, grid, note } from "./widgets.js";

const HEADINGS = ["#Snapshot", "When and who", "What", "#Rows", "Scale", "#Files", "#Rows after", "Actions"];
const NOUNS = { change_columns: "change of columns", compact: "compaction" };
const REVERTIBLE = ["insert", "load", "delete", "update", "truncate", "overwrite", "revert", "publish", "restore"];

export const fetchTags = async (lake) => (await unless(["forbidden"], lake.list("tags"), { items: [] })).items;

function actionLabel({ kind, snapshot }) {
  if (snapshot === undefined) return NOUNS[kind] ?? kind;
  return `${kind} ${kind === "restore" ? "to" : "of"} ${snapshot}`;
}

/** The author is what the writer claimed, and the caller is who it was. */
const writer = ({ author, caller }) => (author && caller ? `${author} (${caller})` : author || caller);

function change(added, removed) {
  if (added === 0 && removed === 0) return h("span", { class: "muted" }, "0");
  return [
    added !== 0 && h("span", { class: "added" }, `+${count(added)}`),
    " ",
    removed !== 0 && h("span", { class: "removed" }, `−${count(removed)}`),
  ];
}

/** A flush or a merge dates its file back to its oldest row, and the catalog forgets the files that were merged. */
function fileChange({ files_added, files_removed }, actions) {
  const isUnknown = ({ kind, written }) => written || kind === "flush" || kind === "compact";
  if (files_added + files_removed > 0 || !actions.some(isUnknown)) return change(files_added, files_removed);
  return actions.some(({ written }) => written?.rows > 0) && h("span", { class: "muted" }, "merged");
}

function badges({ actions, labels = actions.map(actionLabel), followsGap, repeats }) {
  return [
    labels.map((label) => badge(label)),
    followsGap && badge(labels.length > 0 ? "and expired snapshots" : "expired snapshots", "gap"),
    repeats !== undefined && badge(`Loaded twice? Like snapshot ${repeats}`, "warning"),
  ];
}

/**
 * Draws entries, newest first. One without a table has `labels` in place of counts. In the history of the lake the
 * route has no name. `older` is the snapshot with which the next page begins.
 */
export function timeline(lake, route, { entries, tags, older }) {
  const counted = entries.filter((entry) => entry.table);
  const most = Math.max(1, ...counted.flatMap(({ added, removed }) => [added, removed]));
  const numbers = ({ counts, actions, added, removed }) => [
    [!counts.exact && "about ", change(added, removed)],
    [bar(added / most, "added"), bar(removed / most, "removed")],
    fileChange(counts, actions),
    rows(counts),
  ];
  const toRow = (entry, i) => {
    const { snapshot, table, actions } = entry;
    const isFirst = entries[i - 1]?.snapshot !== snapshot;
    const exists = table && !actions.some(({ kind }) => kind === "drop");
    // A revert needs the snapshot before.
    const isRevertible = exists && !entry.followsGap && actions.some(({ kind }) => REVERTIBLE.includes(kind));
    // A job's message only repeats its action.
    const hasMessage = Boolean(snapshot.message) && !actions.map(actionLabel).includes(snapshot.message);
    const link = (target, label, text) =>
      h("a", { href: target, "aria-label": `${label} at snapshot ${snapshot.id}` }, text);
    const tableLink = (label, text) => link(pastHref(lake, "table", table, snapshot.id), label, text);
    return [
      isFirst &&
        (route.name && exists
          ? tableLink("The table", String(snapshot.id))
          : link(href(lake.name, "tables", null, { snapshot: snapshot.id }), "The lake", String(snapshot.id))),
      isFirst && [time(snapshot.time), h("div", { class: "muted writer" }, writer(snapshot))],
      [
        isFirst && hasMessage && h("div", { class: "message" }, snapshot.message),
        !route.name && table && [exists ? tableLink(table.table, table.table) : table.table, " "],
        badges(entry),
        isFirst && tags.filter((tag) => tag.snapshot === snapshot.id).map((tag) => badge(`tag ${tag.name}`, "good")),
      ],
      ...(table ? numbers(entry) : [null, null, null, null]),
      h(
        "div",
        { class: "actions" },
        isFirst && tagButton(lake, snapshot),
        exists && [cloneButton(lake, table, snapshot), restoreButton(lake, table, snapshot)],
        isRevertible && revertButton(lake, table, snapshot),
      ),
    ];
  };
  const turn = (text, from) => h("a", { href: href(lake.name, "history", route.name, { ...route.query, from }) }, text);
  return [
    grid("Snapshots", HEADINGS, entries.map(toRow), { main: 2 }),
    entries.some((entry) => entry.followsGap) &&
      note("A dashed line marks where snapshots have expired. The row above it includes what they changed."),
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
