// One table: its counts, columns, growth and files, and how to read it.
import { restoreButton, tagButton } from "./actions.js";
import { pinned } from "./api.js";
import { stepChart } from "./chart.js";
import { columnHistory, columnList } from "./columns.js";
import { h } from "./dom.js";
import { fileCards } from "./files.js";
import { bytes, count, millis, rows, toSecond } from "./format.js";
import { snippets } from "./snippets.js";
import { findTable, pastBanner, tableHeading } from "./table.js";
import { backlog } from "./tables.js";
import { card, deferred, empty, figures, note } from "./widgets.js";

const GROWTH_SNAPSHOTS = 10000;
const GROWTH_POINTS = 200;

async function growth(lake, table) {
  const { items } = await lake.list("snapshots", { table: table.table, ...pinned(table.snapshot) }, GROWTH_SNAPSHOTS);
  if (items.length < 2) return empty("There is no growth to draw until a second snapshot changes the table.");
  const stride = Math.ceil(items.length / GROWTH_POINTS);
  const chosen = items.filter((_, i) => i % stride === 0 || i === items.length - 1).reverse();
  const counts = await lake.counts(
    table.id,
    chosen.map(({ id }) => id),
  );
  const chart = (label, member, format) =>
    stepChart(
      label,
      chosen.map(({ id, time }, i) => ({
        x: millis(time),
        y: counts[i][member],
        when: toSecond(time),
        name: `snapshot ${id}`,
      })),
      format,
    );
  return [
    h("div", { class: "pair" }, chart("Rows", "rows", count), chart("Size of data files", "size_bytes", bytes)),
    items.length === GROWTH_SNAPSHOTS && note(`The newest ${count(GROWTH_SNAPSHOTS)} snapshots of the table.`),
  ];
}

export async function overviewView(lake, route) {
  const table = await findTable(lake, route);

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
    deferred(totals),
    card(
      "Growth",
      deferred(() => growth(lake, table)),
    ),
    h("div", { class: "pair" }, card("Columns", columnList(table)), card("Column history", columnHistory(table))),
    deferred(() => fileCards(lake, table)),
    card("Read it", snippets(lake, table, route.query.snapshot ? table.snapshot.id : null)),
  ];
}
