// The consumers of one table's change feed, or of all, and how far each is behind.
import { unless } from "./api.js";
import { h } from "./dom.js";
import { plural, time } from "./format.js";
import { actionButton, lacks } from "./rights.js";
import { href, queryText, refresh } from "./route.js";
import { findTable, tableHeading } from "./table.js";
import { ask, badge, deferred, empty, longGrid, note } from "./widgets.js";

const keepsSnapshots = (consumer) => !consumer.dropped && !consumer.expired;
const tableName = (consumer) => consumer.table ?? `table ${consumer.table_id}`;

function behind({ lag: { snapshots, since, exact }, expired }) {
  if (expired) return badge("its position has expired", "bad");
  if (snapshots === 0) return h("data", { value: 0 }, exact ? badge("up to date", "good") : "not known");
  return h(
    "data",
    { value: snapshots },
    `${exact ? "" : "at least "}${plural(snapshots, "change")}`,
    h("div", { class: "muted" }, "since ", time(since)),
  );
}

function removeButton(lake, consumer) {
  const { name, table_id } = consumer;
  const route = `consumers/${encodeURIComponent(name)}${queryText({ table_id })}`;
  const open = () =>
    ask({
      title: `Remove consumer ${name} of ${tableName(consumer)}?`,
      content: [
        h("p", {}, `Its position, snapshot ${consumer.snapshot}, is forgotten, and no longer holds back expiry.`),
        note("A program that still uses it starts again from the table's creation, or fails if that has expired."),
      ],
      verb: "Remove",
      isDangerous: true,
      async act() {
        // It is gone already if the reply to an earlier press was lost.
        await unless(["not_found"], lake.send("DELETE", route));
        if (!lake.signal.aborted) refresh();
      },
    });
  const label = { "aria-label": `Remove consumer ${name} of ${tableName(consumer)}` };
  return actionButton("Remove…", lacks(lake, "write", { ...consumer, table: tableName(consumer) }), open, label);
}

function expiryNote(consumers, table) {
  const slowest = consumers.find(keepsSnapshots);
  return (
    slowest &&
    note(
      `Expiry keeps every snapshot of the lake from ${slowest.snapshot} on, for consumer ${slowest.name}`,
      table ? ". Consumers of other tables may keep older ones." : ` of ${slowest.table}.`,
      " Even one that is up to date holds expiry back until it acknowledges a newer snapshot.",
    )
  );
}

async function consumerList(lake, table) {
  const { items } = await lake.list("consumers", { table_id: table?.id, lag: true });
  if (items.length === 0) return empty(`No consumer follows ${table ? "this table" : "a table of this lake"}.`);
  items.sort((one, other) => one.snapshot - other.snapshot);
  const tableCell = (consumer) =>
    consumer.dropped
      ? [tableName(consumer), " ", badge("dropped")]
      : h("a", { href: href(lake.name, "consumers", consumer.table) }, consumer.table);
  const columns = [
    ["Consumer", ({ name }) => name],
    !table && ["Table", tableCell],
    ["Behind", behind],
    ["#At snapshot", ({ snapshot }) => String(snapshot)],
    ["Last moved", ({ moved_at }) => time(moved_at)],
    !lake.isReadOnly && ["Actions", (consumer) => h("div", { class: "actions" }, removeButton(lake, consumer))],
  ].filter(Boolean);
  const headings = columns.map(([heading]) => heading);
  const toRow = (consumer) => columns.map(([, cell]) => cell(consumer));
  return [expiryNote(items, table), longGrid("Consumers", headings, items, toRow)];
}

export async function consumersView(lake, route) {
  const table = route.name === null ? null : await findTable(lake, route);
  const lack = lacks(lake, "read", table);
  return [
    table ? tableHeading(lake, route, table) : h("h1", {}, "Consumers"),
    note("A consumer is a named position in a table's change feed. Only changes to its own table put it behind."),
    h(
      "div",
      { class: "card" },
      lack ? empty(lack, " Each table has a tab with its own consumers.") : deferred(() => consumerList(lake, table)),
    ),
  ];
}
