// A table's first rows that match a filter, at any snapshot.
import { pinned, request } from "./api.js";
import { flatten } from "./columns.js";
import { h } from "./dom.js";
import { filterForm } from "./filter.js";
import { count, plural } from "./format.js";
import { go, href, queryText } from "./route.js";
import { quoted } from "./sql.js";
import { findTable, pastBanner, tableHeading } from "./table.js";
import { loadButton, takeLoadReport } from "./upload.js";
import { isNumeric, valueCell } from "./values.js";
import { attempter, button, deferred, empty, field, grid, load, note } from "./widgets.js";

const SHOWN = 100;
const MOST_DOWNLOADED = 10000;
const MOMENTS = [
  ["snapshot", "Snapshot", "12"],
  ["timestamp", "Time in UTC", "2025-12-31 18:00"],
  ["tag", "Tag", "q1"],
];

const isReadable = (column) => flatten([column]).every((path) => !/^(variant|geometry)/.test(path.at(-1).type));

function travelForm(lake, route, table) {
  const input = h("input", { value: route.query.snapshot, placeholder: MOMENTS[0][2], autocomplete: "off" });
  const kind = h(
    "select",
    { change: () => Object.assign(input, { value: "", placeholder: MOMENTS[kind.selectedIndex][2] }) },
    MOMENTS.map(([value, text]) => h("option", { value }, text)),
  );
  const problem = h("div");
  const attempt = attempter(problem);
  async function travel() {
    const moment = input.value.trim();
    const snapshot = moment && (await lake.list("schemas", { [kind.value]: moment }, 1)).snapshot.id;
    const query = { filter: route.query.filter, snapshot, id: moment && table.id };
    go(href(lake.name, "rows", table.present ?? route.name, query));
  }
  const submit = (event) => {
    event.preventDefault();
    attempt(travel);
  };
  const controls = [field("Go back to a", kind), field("Which", input), h("button", {}, "Go")];
  return h("form", { submit }, h("div", { class: "controls" }, controls), problem);
}

/** The server writes the file, and keeps a spreadsheet from running any text in it. */
async function download(lake, table, path, query) {
  const whole = queryText({ ...query, format: "csv", limit: MOST_DOWNLOADED });
  const read = async (reply) => ({ blob: await reply.blob(), isCut: reply.headers.get("Has-More") === "true" });
  const { blob, isCut } = await request("GET", `${lake.root}/${path}${whole}`, { signal: lake.signal, read });
  const address = URL.createObjectURL(blob);
  h("a", { href: address, download: `${table.name}${isCut ? `-first-${MOST_DOWNLOADED}` : ""}.csv` }).click();
  URL.revokeObjectURL(address);
  return isCut
    ? h("p", { class: "banner" }, `The file has only the first ${count(MOST_DOWNLOADED)} rows. A client can read all.`)
    : note(`The file has every row${query.filter ? " that matches" : ""}.`);
}

async function preview(lake, table, filter) {
  const unread = table.columns.filter((column) => !isReadable(column)).map(({ name }) => name);
  const chosen = unread.length > 0 ? table.columns.filter(isReadable).map(({ name }) => quoted(name)) : [];
  const path = `tables/${encodeURIComponent(table.table)}/rows`;
  const query = { ...pinned(table.snapshot), filter, columns: chosen.join() };
  const { columns, rows, has_more: hasMore } = await lake.get(path, { ...query, limit: SHOWN });
  if (rows.length === 0) return empty(filter ? "No row matches." : "The table has no rows.");
  const outcome = h("div", { "aria-live": "polite" });
  const save = () => load(outcome, () => download(lake, table, path, query));
  const heading = (column) => ({ text: [column.name, h("small", {}, column.type)], isNumber: isNumeric(column) });
  const cells = rows.map((row) => columns.map((column) => valueCell(row[column.name], column)));
  const total = hasMore ? `The first ${SHOWN} rows` : plural(rows.length, "row");
  return [
    h(
      "div",
      { class: "actions toolbar" },
      h("span", {}, `${total} at snapshot ${table.snapshot.id}.`, hasMore && " To see newer ones, use a filter."),
      button("Download CSV", save),
    ),
    outcome,
    unread.length > 0 && note(`Tarn cannot read variant or geometry, and has left out ${unread.join(", ")}.`),
    h("div", { class: "values" }, grid("Rows", columns.map(heading), cells, { scrolls: true })),
  ];
}

export async function rowsView(lake, route) {
  const table = await findTable(lake, route);
  const filter = (route.query.filter ?? "").trim();
  const apply = (text) => go(href(lake.name, "rows", route.name, { ...route.query, filter: text }));
  const { form, guard } = filterForm(table, filter, "Show", apply);
  return [
    tableHeading(lake, route, table),
    pastBanner(lake, route, table),
    takeLoadReport(lake, route.name),
    form,
    h(
      "div",
      { class: "card" },
      h("div", { class: "travel" }, travelForm(lake, route, table), !route.query.snapshot && loadButton(lake, table)),
      deferred(() => guard(preview(lake, table, filter))),
    ),
  ];
}
