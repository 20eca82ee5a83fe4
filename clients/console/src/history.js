// The history of one table, or of the whole lake.
import { unless } from "./api.js";
import { h } from "./dom.js";
import { plural, words } from "./format.js";
import { markRepeats } from "./repeats.js";
import { findTable, nameAt, tableHeading } from "./table.js";
import { fetchTags, timeline } from "./timeline.js";
import { deferred, empty } from "./widgets.js";

const PAGE = 50;
const OBJECTS_OF_SNAPSHOT = 3;

// These end files and add others that have many of the same rows, so only the net change means anything.
const MOVING = ["flush", "compact", "restore", "revert", "publish"];

/** What a snapshot did to a table. `counts` are the table's, since the snapshot before. */
function tableEntry(snapshot, table, counts) {
  const actions = snapshot.actions.filter(({ id }) => id === table.id);
  const moved = actions.some(({ kind }) => MOVING.includes(kind))
    ? Math.min(counts.rows_added, counts.rows_removed)
    : 0;
  return {
    snapshot,
    table,
    counts,
    actions,
    added: counts.rows_added - moved,
    removed: counts.rows_removed - moved,
    followsGap: snapshot.follows_gap && !actions.some(({ kind }) => kind === "create" || kind === "clone"),
  };
}

/** For each of the tables, by id, an entry for each snapshot. Both lists are newest first. */
async function tableEntries(lake, tables, snapshots) {
  if (tables.size === 0) return new Map();
  const query = { table_ids: [...tables.keys()].join(), snapshots: snapshots.map(({ id }) => id).join() };
  const entriesOf = ({ id, counts }) => {
    const entries = snapshots.map((snapshot, i) => tableEntry(snapshot, tables.get(id), counts.at(-1 - i)));
    return [id, entries];
  };
  return new Map((await lake.get("counts", query)).tables.map(entriesOf));
}

async function ofTable(lake, route, table) {
  const from = route.query.from ?? table.snapshot.id;
  const name = nameAt(table, Number(from)) ?? table.table;
  // The second page is for the loads that this one may repeat.
  const [{ items }, tags] = await Promise.all([
    lake.list("snapshots", { table: name, snapshot: from, actions: true }, 2 * PAGE + 1),
    fetchTags(lake),
  ]);
  if (items.length === 0) return empty("No snapshot of this table is left.");
  const all = (await tableEntries(lake, new Map([[table.id, table]]), items)).get(table.id);
  markRepeats(all.slice(0, 2 * PAGE));
  // Of several gaps in a row that left the table alone, the newest is enough.
  const isIdle = (entry) => entry?.actions.length === 0 && entry.added + entry.removed === 0;
  const entries = all.slice(0, PAGE).filter((entry, i) => !isIdle(entry) || !isIdle(all[i - 1]));
  return timeline(lake, route, { entries, tags, older: items[PAGE]?.id });
}

/** What a snapshot did besides changing the tables that get a row. */
function otherLabels({ actions, changes }, shown) {
  const rest = actions.filter(({ id }) => !shown.includes(id));
  const labels = [
    ...rest.map(({ kind, object, id, name }) => `${words(kind)} ${object} ${name ?? id}`),
    ...changes.filter(({ kind }) => kind === "unknown").map(({ text }) => text),
  ];
  const more = labels.length - OBJECTS_OF_SNAPSHOT;
  return more > 0 ? [...labels.slice(0, OBJECTS_OF_SNAPSHOT), plural(more, "more change")] : labels;
}

/** What the buttons need to know of a table. `present` is its name today, unless it has been dropped. */
async function describe(lake, id, present) {
  if (!present || lake.caller.level === "admin") return { id, present };
  const table = await unless(["table_not_found"], lake.get(`tables/${encodeURIComponent(present)}`), null);
  return { id, present, level: table?.level };
}

async function ofLake(lake, route) {
  const [{ items }, today, tags] = await Promise.all([
    lake.list("snapshots", { snapshot: route.query.from, actions: true }, PAGE + 1),
    lake.list("tables"),
    fetchTags(lake),
  ]);
  if (items.length === 0) return empty("No snapshot has changed anything that you can see.");
  const page = items.slice(0, PAGE);
  // A table without a name has expired, and cannot be counted.
  const shown = page.map(({ actions }) => {
    const ofTables = actions.filter(({ object, name }) => object === "table" && name !== null);
    return [...new Set(ofTables.map(({ id }) => id))].slice(0, OBJECTS_OF_SNAPSHOT);
  });
  const names = new Map(today.items.map(({ id, table }) => [id, table]));
  const described = await Promise.all([...new Set(shown.flat())].map((id) => describe(lake, id, names.get(id))));
  const tables = new Map(described.map((table) => [table.id, table]));
  const byTable = await tableEntries(lake, tables, items);
  for (const entries of byTable.values()) markRepeats(entries.slice(0, PAGE));
  const entries = page.flatMap((snapshot, i) => {
    const own = shown[i].map((id) => byTable.get(id)[i]);
    for (const entry of own) entry.table = { ...entry.table, table: entry.actions[0].name };
    const labels = otherLabels(snapshot, shown[i]);
    if (own.length > 0 && labels.length === 0) return own;
    return [{ snapshot, labels, actions: [], followsGap: snapshot.follows_gap && own.length === 0 }, ...own];
  });
  return timeline(lake, route, { entries, tags, older: items[PAGE]?.id });
}

export async function historyView(lake, route) {
  const table = route.name === null ? null : await findTable(lake, route);
  return [
    table ? tableHeading(lake, route, table) : h("h1", {}, "History"),
    h(
      "div",
      { class: "card history" },
      deferred(() => (table ? ofTable(lake, route, table) : ofLake(lake, route))),
    ),
  ];
}
