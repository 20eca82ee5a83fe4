// Which files a filter keeps, and why.
import { rangeDrawer } from "./bounds.js";
import { h } from "./dom.js";
import { boundedColumns, filterForm, mentions } from "./filter.js";
import { bytes, count, fileName, rows } from "./format.js";
import { go, href } from "./route.js";
import { planCommand } from "./snippets.js";
import { findTable, pastBanner, tableHeading } from "./table.js";
import { judgeFiles, partitionText } from "./verdicts.js";
import { badge, card, code, deferred, empty, figures, longGrid, note } from "./widgets.js";

const MOST_FILES = 5000;
const MOST_DRAWN = 3;

const detail = (...text) => h("small", { class: "detail" }, " ", text);

/** If the plan `isPartial`, a delete file's count may include deletes of later snapshots. */
function fileRows(file, isPartial) {
  if (file.record_count === undefined) return "";
  const deleteFiles = [file.delete_file ?? [], file.more_delete_files ?? []].flat();
  const isBound = file.partial || (isPartial && deleteFiles.length > 0);
  const deleted = (isPartial ? [] : deleteFiles).reduce(
    (sum, { delete_count: more = 0 }) => sum + more,
    file.deleted_positions?.length ?? 0,
  );
  const live = Math.max(0, file.record_count - deleted);
  return h(
    "data",
    { value: live },
    isBound && "at most ",
    count(live),
    deleted > 0 && detail(`and ${count(deleted)} deleted`),
  );
}

async function fileList(lake, table, { filter, summary, warnings }) {
  if (summary.files_total === 0) return empty("The table has no data files.");
  if (summary.files_planned > MOST_FILES)
    return empty(`Narrow the filter to ${count(MOST_FILES)} files or fewer to list them.`);
  const withSkipped = summary.files_total <= MOST_FILES;
  const columns = mentions(filter, boundedColumns(table));
  const { files, isPartial, verdict } = await judgeFiles(lake, table, { filter, columns, warnings, withSkipped });
  const drawn = columns.slice(0, MOST_DRAWN);
  const drawers = drawn.map((column) => rangeDrawer(column, files));
  const toRow = (file) => {
    const { isKept, condition, reason, explains } = verdict(file);
    return [
      [
        h("span", { class: "file", title: file.path }, fileName(file.path)),
        file.partition_values && detail(partitionText(table, file)),
      ],
      fileRows(file, isPartial),
      h(
        "div",
        { class: "verdict" },
        isKept
          ? [badge("stays", "good"), reason]
          : [badge("skipped"), "No row can have ", h("code", {}, condition), reason ? detail(reason) : null],
      ),
      ...drawn.map(({ name }, i) => (explains.includes(name) ? detail("see the verdict") : drawers[i](file, isKept))),
    ];
  };
  return [
    !withSkipped && note(`The table has over ${count(MOST_FILES)} files, so only those that stay are listed.`),
    files.length > 0 &&
      longGrid("Files", ["File", "#Rows", "Verdict", ...drawn.map(({ name }) => `Bounds of ${name}`)], files, toRow, {
        stacks: true,
      }),
    drawn.length > 0 &&
      files.length > 0 &&
      note(
        "A bar runs from a file’s least value to its greatest, deleted rows included. ",
        "An upright mark is a value in the filter.",
      ),
    isPartial && note("“At most” marks a file that also holds rows or deletes of later snapshots."),
  ];
}

/** Where every file stays, the table's own count tells what a plan cannot: which rows came after the snapshot. */
function rowsThatStay(summary, counts) {
  if (summary.files_planned === summary.files_total)
    return rows({ ...counts, rows: counts.rows - counts.inlined_rows + summary.inlined_rows });
  const most = summary.records_planned - (summary.deletes_planned ?? 0) + summary.inlined_rows;
  return summary.partial ? `at most ${count(Math.min(most, counts.exact ? counts.rows : most))}` : count(most);
}

async function explain(lake, table, filter) {
  const [[{ summary, warnings }], [counts]] = await Promise.all([
    lake.plan(table, { filter, summary_only: true }),
    lake.counts(table.id, [table.snapshot.id]),
  ]);
  return [
    figures([
      ["Files that stay", `${count(summary.files_planned)} of ${count(summary.files_total)}`],
      [summary.partial ? "Their size, any later rows included" : "Their size", bytes(summary.bytes_planned)],
      ["Rows to search", `${rowsThatStay(summary, counts)} of ${rows(counts)}`],
      ["Inlined rows among them", `${count(summary.inlined_rows)} of ${count(counts.inlined_rows)}`],
    ]),
    warnings.map((warning) => h("p", { class: "banner" }, warning)),
    card(
      "Files",
      deferred(() => fileList(lake, table, { filter, summary, warnings })),
    ),
  ];
}

export async function explorerView(lake, route) {
  const table = await findTable(lake, route);
  const filter = (route.query.filter ?? "").trim();
  const { form, guard } = filterForm(table, filter, "Plan", (typed) =>
    go(href(lake.name, "plan", route.name, { ...route.query, filter: typed })),
  );
  const body = {
    snapshot: route.query.snapshot ? table.snapshot.id : undefined,
    scans: [{ table: table.table, filter: filter || undefined }],
  };
  return [
    tableHeading(lake, route, table),
    pastBanner(lake, route, table),
    form,
    deferred(() => guard(explain(lake, table, filter))),
    card("The same plan with curl", code("curl command", planCommand(lake, body))),
  ];
}
