// One table: its counts, columns, growth and files, and how to read it.
import { cloneButton, publishButton, restoreButton, tagButton } from "./actions.js";
import { columnHistory, columnList } from "./columns.js";
import { h } from "./dom.js";
import { fileCards } from "./files.js";
import { bytes, count, rows } from "./format.js";
import { growth } from "./growth.js";
import { icebergCard } from "./iceberg.js";
import { href } from "./route.js";
import { snippets } from "./snippets.js";
import { findTable, pastBanner, tableHeading } from "./table.js";
import { backlog } from "./tables.js";
import { loadButton } from "./upload.js";
import { card, deferred, figures } from "./widgets.js";

export async function overviewView(lake, route) {
  const table = await findTable(lake, route);
  const isPast = Boolean(route.query.snapshot);

  const totals = async () => {
    const [counts] = await lake.counts(table.id, [table.snapshot.id]);
    return figures([
      ["Rows", rows(counts)],
      ["Size", bytes(counts.size_bytes)],
      ["Files", count(counts.files)],
      ["Inlined backlog", backlog(counts)],
    ]);
  };
  return [
    tableHeading(lake, route, table),
    pastBanner(lake, route, table, tagButton(lake, table.snapshot), restoreButton(lake, table, table.snapshot)),
    h(
      "div",
      { class: "actions toolbar" },
      table.clone_of &&
        h(
          "span",
          {},
          "A clone of ",
          h("a", { href: href(lake.name, "table", table.clone_of.table) }, table.clone_of.table),
        ),
      !isPast && loadButton(lake, table),
      cloneButton(lake, table, table.snapshot),
      !isPast && publishButton(lake, table),
    ),
    deferred(totals),
    deferred(() => growth(lake, table)),
    h("div", { class: "pair" }, card("Columns", columnList(table)), card("Column history", columnHistory(table))),
    deferred(() => fileCards(lake, table)),
    card("Read it", snippets(lake, table, isPast ? table.snapshot.id : null)),
    card(
      "Read it through Iceberg",
      deferred(() => icebergCard(lake, table, isPast)),
    ),
  ];
}
