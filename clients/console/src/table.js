// What the views of one table share: finding it, and the heading with their tabs.
import { ApiError, unless } from "./api.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { href } from "./route.js";
import { note } from "./widgets.js";

const TABS = [
  ["table", "Overview"],
  ["rows", "Rows"],
  ["history", "History"],
  ["plan", "Plan explorer"],
  ["consumers", "Consumers"],
  ["jobs", "Maintenance"],
];
const TABS_OF_SNAPSHOT = ["table", "rows", "plan"];
const TABS_OF_PRESENT = ["consumers", "jobs"];
const NOT_FOUND = ["table_not_found", "schema_not_found"];

/** The one among a name's or a column's versions that holds at the snapshot, if any. */
export const versionAt = (versions, snapshot) =>
  versions.find((version) => version.begin_snapshot <= snapshot && snapshot < (version.end_snapshot ?? Infinity));

/** Undefined if the table did not exist then. */
export const nameAt = (table, snapshot) => versionAt(table.history.names, snapshot)?.table;

/**
 * The table in the URL, at the URL's snapshot. The name is today's or, failing that, the one of that snapshot, and `id`
 * settles which if they differ. `present` is the table's name today, and is undefined if it has been dropped.
 */
export async function findTable(lake, { name, query }) {
  if (name === null) throw new ApiError({ message: "The address names no table." });
  const get = (table, snapshot) => lake.get(`tables/${encodeURIComponent(table)}`, { snapshot, history: true });
  if (!query.snapshot) return get(name).then((table) => ({ ...table, present: table.table }));
  const now = await unless(NOT_FOUND, get(name), null);
  const isMeant = now && (!query.id || String(now.id) === query.id);
  const table = await get((isMeant && nameAt(now, Number(query.snapshot))) || name, query.snapshot);
  const today = now?.id === table.id ? now : (await lake.list("tables")).items.find(({ id }) => id === table.id);
  return { ...table, present: today?.table };
}

/** Where a view shows this very table at a snapshot, whatever has its name now. */
export function pastHref(lake, view, table, snapshot) {
  const name = table.present ?? (table.history && nameAt(table, snapshot)) ?? table.table;
  return href(lake.name, view, name, { snapshot, id: table.id });
}

export function tableHeading(lake, { view, query }, table) {
  const staysInPast = (target) => query.snapshot && (!table.present || TABS_OF_SNAPSHOT.includes(target));
  const tab = ([target, text]) =>
    (table.present || !TABS_OF_PRESENT.includes(target)) &&
    h(
      "a",
      {
        href: staysInPast(target)
          ? pastHref(lake, target, table, table.snapshot.id)
          : href(lake.name, target, table.present),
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
export function pastBanner(lake, { view, query }, table, ...actions) {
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
        table.present
          ? h("a", { href: href(lake.name, view, table.present, { filter: query.filter }) }, "Go to the newest")
          : "It has been dropped since.",
      ),
      actions,
    )
  );
}
