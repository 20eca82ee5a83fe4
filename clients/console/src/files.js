// How a table's files are spread over sizes and partitions.
import { h } from "./dom.js";
import { bytes, count, plural } from "./format.js";
import { collator } from "./search.js";
import { badge, bar, button, card, empty, grid, load, longGrid, note } from "./widgets.js";

// A plan of more files than this is many megabytes, so it waits to be asked for.
const FILES_UNASKED = 20000;
const SMALLEST_CLASS = 4096;
const CLASS_RATIO = 4;

const sum = (files, member) => files.reduce((total, file) => total + (file[member] ?? 0), 0);
const classStart = (index) => (index === 0 ? 0 : SMALLEST_CLASS * CLASS_RATIO ** (index - 1));

function classOf(file) {
  let index = 0;
  while (file.file_size_bytes >= classStart(index + 1)) index++;
  return index;
}

function histogram(files) {
  if (files.length === 0) return empty("The table has no data files. Any rows that it has are inlined in the catalog.");
  const classes = Map.groupBy(files, classOf);
  const first = Math.max(0, Math.min(...classes.keys()) - 1);
  const most = Math.max(...[...classes.values()].map((members) => members.length));
  const rows = Array.from({ length: Math.max(...classes.keys()) + 2 - first }, (_, i) => {
    const members = classes.get(first + i) ?? [];
    return [
      `${bytes(classStart(first + i))} to ${bytes(classStart(first + i + 1))}`,
      count(members.length),
      bar(members.length / most),
    ];
  });
  return grid("File sizes", ["Size", "#Files", "Share"], rows);
}

function partitions(table, files) {
  const keys = table.partition_by.map(({ column, transform }) =>
    transform === "identity" ? column : `${transform} of ${column}`,
  );
  const [parted, plain] = [
    files.filter((file) => file.partition_values),
    files.filter((file) => !file.partition_values),
  ];
  if (keys.length === 0 && parted.length === 0) return empty("The table is not partitioned.");
  const isOld = (file) => file.partition_id !== table.partition_id;
  const groups = [
    ...Map.groupBy(parted, (file) => JSON.stringify([isOld(file) && file.partition_id, ...file.partition_values])),
  ];
  const byTime =
    /year|month|day|hour/.test(table.partition_by[0]?.transform) ||
    parted.some((file) => /^\d{4}-\d\d/.test(file.partition_values[0]));
  const isNull = (file) => file.partition_values[0] === null;
  groups.sort(
    ([a, [one]], [b, [other]]) =>
      isOld(one) - isOld(other) || isNull(one) - isNull(other) || collator.compare(a, b) * (byTime ? -1 : 1),
  );
  if (plain.length > 0) groups.push(["", plain]);
  const label = ([file]) =>
    file.partition_values
      ? [
          file.partition_values.map((value, i) => [i > 0 && " / ", value ?? h("i", {}, "NULL")]),
          " ",
          isOld(file) && badge("earlier keys"),
        ]
      : h("i", {}, "In no partition");
  return [
    note(
      keys.length > 0 ? `By ${keys.join(" / ")}${byTime ? ", newest first" : ""}.` : "New files are not partitioned.",
      " Rows are counted before deletes.",
    ),
    groups.length === 0
      ? empty("No partition has a file yet.")
      : longGrid("Partitions", ["Partition", "#Files", "#Rows", "#Size"], groups, ([, members]) => [
          label(members),
          count(members.length),
          count(sum(members, "record_count")),
          bytes(sum(members, "file_size_bytes")),
        ]),
  ];
}

export async function fileCards(lake, table) {
  const cards = async () => {
    const [{ files }] = await lake.plan(table, {});
    return h(
      "div",
      { class: "pair" },
      card("File sizes", histogram(files)),
      card("Partitions", partitions(table, files)),
    );
  };
  const [{ summary }] = await lake.plan(table, { summary_only: true });
  if (summary.files_total <= FILES_UNASKED) return cards();
  const holder = h(
    "div",
    {},
    card(
      "File sizes and partitions",
      button(`Fetch the list of ${plural(summary.files_total, "file")}`, () => load(holder, cards)),
    ),
  );
  return holder;
}
