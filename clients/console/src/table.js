// What the views of one table share: finding it, and the heading with their tabs.
import { ApiError, unless } from "./api.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { href } from "./route.js";
import { note } from "./widgets.js";

const TABS = [
  ["table", "Overview"],
  ["history", "History"],
  ["plan", "Plan explorer"],
  ["jobs", "Maintenance"],
];
const NOT_FOUND = ["table_not_found", "schema_not_found"];

/** Undefined if the table did not exist then. */
export function nameAt(table, snapshot) {
  return table.history.names.find(
    (name) => name.begin_snapshot <= snapshot && snapshot < (name.end_snapshot ?? Infinity),
  )?.table;
}

/**
 * The table in the URL, at the URL's snapshot. The name is today's, so that it lasts through a history of renames. A
 * name that no table had both then and now is taken as of that snapshot.
 */
export async function findTable(lake, { name, query }) {
  if (name === null) throw new ApiError({ message: "The address names no table." });
  const get = (table, snapshot) => lake.get(`tables/${encodeURIComponent(table)}`, { snapshot, history: true });
  if (!query.snapshot) return get(name);
  const now = await unless(NOT_FOUND, get(name), null);
  return get((now && nameAt(now, Number(query.snapshot))) ?? name, query.snapshot);
}

export function tableHeading(lake, { view, name, query }, table) {
  const tab = ([target, text]) =>
    h(
      "a",
      {
        href: href(lake.name, target, name, {
          snapshot: target === "table" || target === "plan" ? query.snapshot : null,
        }),
        "aria-current": target === view && "page",
      },
      text,
    );
  return [
    h("h1", {}, table.table),
    table.comment && note(table.comment),
    h("nav", { class: "tabs", "aria-label": "Table" }, TABS.map(tab)),
  ];
}

/** Says that a view shows the past. `actions` follow. */
export function pastBanner(lake, { view, name, query }, table, ...actions) {
  return (
    Boolean(query.snapshot) &&
    h(
      "div",
      { class: "banner" },
      h(
        "span",
        {},
        `As it was at snapshot ${table.snapshot.id}, `,
        time(table.snapshot.time),
        ". ",
        h("a", { href: href(lake.name, view, name, { ...query, snapshot: null }) }, "Go to the newest"),
      ),
      actions,
    )
  );
}
