// The history of one table, or of the whole lake.
import { h } from "./dom.js";
import { plural, words } from "./format.js";
import { findTable, nameAt, tableHeading } from "./table.js";
import { fetchTags, PAGE, tableEntry, timeline } from "./timeline.js";
import { deferred, empty } from "./widgets.js";

const TABLES_OF_SNAPSHOT = 3;
const MOST_DROPS = 5;

async function ofTable(lake, route, table) {
  const from = route.query.from ?? table.snapshot.id;
  const name = nameAt(table, Number(from)) ?? table.table;
  const [{ items }, tags] = await Promise.all([
    lake.list("snapshots", { table: name, snapshot: from }, PAGE + 1),
    fetchTags(lake),
  ]);
  if (items.length === 0) return empty("Every snapshot that changed this table has expired.");
  const counts = (
    await lake.counts(
      table.id,
      items.map(({ id }) => id),
    )
  ).reverse();
  const entries = items.slice(0, PAGE).map((snapshot, i) => {
    const entry = tableEntry(snapshot, table, counts.slice(i));
    const { names } = table.history;
    const naming = names.findIndex((version) => version.begin_snapshot === snapshot.id);
    if (naming === 0) entry.labels.unshift("create");
    if (naming > 0) entry.labels.unshift(names[naming - 1].end_snapshot === snapshot.id ? "rename" : "restore");
    return entry;
  });
  return timeline(lake, route, { entries, tags, older: items[PAGE]?.id });
}

/** By id, with today's names. Tables that have been dropped since are looked for just before a few drops, and at the oldest snapshot. */
async function changedTables(lake, snapshots) {
  const wanted = snapshots.flatMap(({ changes }) =>
    changes.filter(({ id, kind }) => id !== undefined && !/view|schema|macro/.test(kind)).map(({ id }) => id),
  );
  const tables = new Map();
  const beforeDrops = snapshots
    .slice(1)
    .filter((_, i) => snapshots[i].changes.some(({ kind }) => kind === "dropped_table"));
  for (const snapshot of [null, ...[...beforeDrops.slice(0, MOST_DROPS), snapshots.at(-1)].map(({ id }) => id)]) {
    if (wanted.every((id) => tables.has(id))) break;
    for (const table of (await lake.list("tables", { snapshot })).items)
      if (!tables.has(table.id)) tables.set(table.id, table);
  }
  return tables;
}

function describe({ kind, id, schema, name, text }) {
  // The lake logs a new name as a creation.
  const what = /^created_(table|view)$/.test(kind) ? words(kind).replace("created", "created or renamed") : words(kind);
  return text ?? `${what} ${id ?? [schema, name].filter(Boolean).join(".")}`;
}

async function ofLake(lake, route) {
  const [{ items }, tags] = await Promise.all([
    lake.list("snapshots", { snapshot: route.query.from }, PAGE + 1),
    fetchTags(lake),
  ]);
  if (items.length === 0) return empty("No snapshot has changed anything that you can see.");
  const tables = await changedTables(lake, items);
  const page = items.slice(0, PAGE);
  const shown = page.map(({ changes }) =>
    [...new Set(changes.map(({ id }) => id))].filter((id) => tables.has(id)).slice(0, TABLES_OF_SNAPSHOT),
  );
  const ids = [...new Set(shown.flat())].join();
  const reply = ids
    ? await lake.get("counts", { table_ids: ids, snapshots: items.map(({ id }) => id).join() })
    : { tables: [] };
  const counts = new Map(reply.tables.map((table) => [table.id, table.counts.reverse()]));
  const entries = page.flatMap((snapshot, i) => {
    const own = shown[i].map((id) => tableEntry(snapshot, tables.get(id), counts.get(id).slice(i)));
    const rest = snapshot.changes.filter(({ id }) => !shown[i].includes(id));
    const more = rest.length - TABLES_OF_SNAPSHOT;
    const labels = [
      ...rest.slice(0, TABLES_OF_SNAPSHOT).map(describe),
      ...(more > 0 ? [plural(more, "more change")] : []),
    ];
    return own.length > 0 && labels.length === 0 ? own : [{ snapshot, labels }, ...own];
  });
  return timeline(lake, route, { entries, tags, older: items[PAGE]?.id });
}

export async function historyView(lake, route) {
  const table = route.name === null ? null : await findTable(lake, route);
  return [
    table ? tableHeading(lake, route, table) : h("h1", {}, "History"),
    h(
      "div",
      { class: "card" },
      deferred(() => (table ? ofTable(lake, route, table) : ofLake(lake, route))),
    ),
  ];
}
