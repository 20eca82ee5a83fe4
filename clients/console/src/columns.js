// A table's columns, and how they came to be.
import { h } from "./dom.js";
import { versionAt } from "./table.js";
import { badge, longGrid } from "./widgets.js";

/** Every column and field, each with the columns that lead to it. */
export function flatten(columns, above = []) {
  return columns.flatMap((column) => [[...above, column], ...flatten(column.children ?? [], [...above, column])]);
}

export function columnList(table) {
  const keys = new Set(table.partition_by.map((key) => key.column_id));
  return longGrid("Columns", ["Name", "Type", "Notes"], flatten(table.columns), (path) => {
    const column = path.at(-1);
    return [
      [
        h(
          "span",
          { class: "muted" },
          path.slice(0, -1).map(({ name }) => `${name}.`),
        ),
        column.name,
      ],
      h("code", {}, column.type),
      [
        !column.nullable && badge("not null"),
        keys.has(column.id) && badge("partition key"),
        column.default !== undefined &&
          badge(`default ${column.default_is_expression ? column.default : JSON.stringify(column.default)}`),
        column.comment,
      ],
    ];
  });
}

function differences(name, before, after) {
  return [
    before.name !== after.name && `Renamed ${before.name} to ${name}`,
    before.type !== after.type && `Changed ${name} from ${before.type} to ${after.type}`,
    before.nullable !== after.nullable && `Made ${name} ${after.nullable ? "nullable" : "not null"}`,
    before.default !== after.default &&
      (after.default == null ? `Dropped the default of ${name}` : `Set the default of ${name} to ${after.default}`),
  ].filter(Boolean);
}

/** Pairs of a snapshot and what it did, newest first. Fields that came or went with their column are left out. */
function events({ names, columns }) {
  const created = names[0].begin_snapshot;
  const byId = Map.groupBy(columns, (version) => version.id);
  const at = (id, snapshot) => versionAt(byId.get(id) ?? [], snapshot);
  const path = (version, snapshot) => {
    const parent = at(version.parent_id, snapshot);
    return (parent ? `${path(parent, snapshot)}.` : "") + version.name;
  };
  const found = [[created, "Created the table"]];
  for (const version of columns) {
    const { id, parent_id: parent, begin_snapshot: begin, end_snapshot: end } = version;
    const stands = (snapshot) => parent === undefined || at(parent, snapshot);
    const before = at(id, begin - 1);
    if (before) found.push(...differences(path(version, begin), before, version).map((text) => [begin, text]));
    else if (begin > created && stands(begin - 1))
      found.push([begin, `Added ${path(version, begin)} as ${version.type}`]);
    if (end !== undefined && !at(id, end) && stands(end)) found.push([end, `Dropped ${path(version, end - 1)}`]);
  }
  names
    .slice(1)
    .forEach(({ table, begin_snapshot: begin }, i) =>
      found.push([
        begin,
        table === names[i].table ? "Restored the table" : `Renamed the table from ${names[i].table} to ${table}`,
      ]),
    );
  return found.sort(([a], [b]) => b - a);
}

export function columnHistory(table) {
  return longGrid("Column history", ["#Snapshot", "Change"], events(table.history), ([snapshot, text]) => [
    String(snapshot),
    text,
  ]);
}
