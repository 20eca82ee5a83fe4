// Which files a filter keeps, and why. Each condition is planned alone, so the reasons are Tarn's own.
import { hasBounds, rangeDrawer } from "./bounds.js";
import { h } from "./dom.js";
import { boundedColumns, conditions, mentions } from "./filter.js";
import { bytes, count, fileName } from "./format.js";
import { go, href } from "./route.js";
import { planCommand } from "./snippets.js";
import { findTable, pastBanner, tableHeading } from "./table.js";
import { badge, card, code, deferred, empty, field, figures, longGrid, note } from "./widgets.js";

const MOST_FILES = 5000;
const MOST_CONDITIONS = 8;
const MOST_DRAWN = 3;

function whyKept(file, filter, columns, warnings) {
  if (!filter) return "There is no filter";
  const blind = columns.filter(({ name }) => !hasBounds(file.stats?.[name]) && file.stats?.[name]?.value_count !== 0);
  if (blind.length > 0) return `It has no bounds for ${blind.map(({ name }) => name).join(", ")}`;
  return warnings.length > 0 ? "Nothing that Tarn can test rules it out" : "Its bounds allow a match";
}

async function fileList(plan, { filter, columns, summary, warnings }) {
  if (summary.files_total === 0) return empty("The table has no data files.");
  if (summary.files_planned > MOST_FILES)
    return empty(`Narrow the filter to ${count(MOST_FILES)} files or fewer to list them.`);
  const isWhole = summary.files_total <= MOST_FILES;
  const split = conditions(filter);
  const parts = split.length <= MOST_CONDITIONS ? split : [filter];
  const stats = columns.map(({ name }) => name);
  const [kept, all = kept, ...byPart] = await plan(
    { filter, stats },
    ...(isWhole ? [{ stats }, ...parts.map((part) => ({ filter: part }))] : []),
  );
  const ids = (scan) => new Set(scan.files.map(({ id }) => id));
  const [keptIds, partIds] = [ids(kept), byPart.map(ids)];
  const files = [...kept.files, ...all.files.filter(({ id }) => !keptIds.has(id))];
  const drawn = columns.slice(0, MOST_DRAWN);
  const drawers = drawn.map((column) => rangeDrawer(column, files));
  const whyDropped = (file) => [
    "No row can have ",
    h("code", {}, parts.find((_, i) => !partIds[i].has(file.id)) ?? filter),
  ];
  const toRow = (file) => {
    const isKept = keptIds.has(file.id);
    return [
      [
        h("span", { class: "file", title: file.path }, fileName(file.path)),
        file.partition_values &&
          h(
            "small",
            { class: "muted" },
            `partition ${file.partition_values.map((value) => value ?? "NULL").join(" / ")}`,
          ),
      ],
      file.record_count === undefined ? "" : count(file.record_count),
      [
        badge(isKept ? "stays" : "skipped", isKept ? "good" : ""),
        isKept ? whyKept(file, filter, columns, warnings) : whyDropped(file),
      ],
      ...drawers.map((draw) => draw(file, isKept)),
    ];
  };
  return [
    !isWhole && note(`The table has over ${count(MOST_FILES)} files, so only those that stay are listed.`),
    files.length > 0 &&
      longGrid("Files", ["File", "#Rows", "Verdict", ...drawn.map(({ name }) => `Bounds of ${name}`)], files, toRow),
    drawn.length > 0 &&
      files.length > 0 &&
      note("A bar runs from a file’s least value to its greatest. An upright mark is a value in the filter."),
  ];
}

async function explain(lake, table, filter) {
  const plan = (...scans) => lake.plan(table, ...scans);
  const [{ summary, warnings }] = await plan({ filter, summary_only: true });
  const columns = mentions(filter, boundedColumns(table));
  return [
    figures([
      ["Files that stay", `${count(summary.files_planned)} of ${count(summary.files_total)}`],
      ["Their rows", count(summary.records_planned)],
      ["Their size", bytes(summary.bytes_planned)],
      ["Inlined rows", count(summary.inlined_rows)],
    ]),
    warnings.map((warning) => h("p", { class: "banner" }, warning)),
    card(
      "Files",
      deferred(() => fileList(plan, { filter, columns, summary, warnings })),
    ),
  ];
}

export async function explorerView(lake, route) {
  const table = await findTable(lake, route);
  const filter = (route.query.filter ?? "").trim();
  const input = h("input", {
    class: "filter",
    value: filter,
    placeholder: "fare > 10 AND day >= '2025-12-01'",
    spellcheck: "false",
    autocomplete: "off",
    "data-focus": true,
  });
  input.setSelectionRange(filter.length, filter.length);
  const submit = (event) => {
    event.preventDefault();
    go(href(lake.name, "plan", route.name, { ...route.query, filter: input.value }));
  };
  const names = boundedColumns(table).map(({ name }) => name);
  const body = {
    snapshot: route.query.snapshot ? table.snapshot.id : undefined,
    scans: [{ table: table.table, filter: filter || undefined }],
  };
  return [
    tableHeading(lake, route, table),
    pastBanner(lake, route, table),
    h(
      "form",
      { class: "card", submit },
      h("div", { class: "controls" }, field("Filter", input), h("button", { class: "primary" }, "Plan")),
      note("As after WHERE. Columns: ", names.slice(0, 30).join(", "), names.length > 30 && ", …"),
    ),
    deferred(() => explain(lake, table, filter)),
    card("The same plan with curl", code("curl command", planCommand(lake, body))),
  ];
}
