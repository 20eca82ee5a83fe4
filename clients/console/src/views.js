// The lake's views, and the definition of one.
import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { manualLink } from "./manual.js";
import { href } from "./route.js";
import { sqlSteps } from "./snippets.js";
import { instructions } from "./steps.js";
import { card, code, empty, longGrid, note } from "./widgets.js";

export async function viewsView(lake) {
  const { items } = await lake.list("views");
  items.sort((a, b) => a.view.localeCompare(b.view, "en", { numeric: true }));
  const toRow = ({ view, schema, name, dialect, comment }) => [
    h("a", { href: href(lake.name, "view", view) }, name),
    schema,
    dialect,
    comment,
  ];
  return [
    h("h1", {}, "Views"),
    h(
      "div",
      { class: "card" },
      items.length > 0
        ? longGrid("Views", ["View", "Schema", "Dialect", "Comment"], items, toRow, { stacks: true })
        : empty(
            "There are no views here that you can see. ",
            manualLink("Create one", "api/writing#views-and-macros"),
            ".",
          ),
    ),
  ];
}

export async function viewView(lake, { name }) {
  if (name === null) throw new ApiError({ message: "The address names no view." });
  const { view, dialect, sql, comment, column_aliases: aliases } = await lake.get(`views/${encodeURIComponent(name)}`);
  const fact = (term, value) => [h("dt", {}, term), h("dd", {}, value)];
  return [
    h("h1", {}, view),
    comment && note(comment),
    card(
      "Definition",
      h("dl", { class: "facts" }, fact("Dialect", dialect), aliases.length > 0 && fact("Columns", aliases.join(", "))),
      h("div", { class: "definition" }, code("SQL", sql)),
      sql.includes("{DUCKLAKE_CATALOG}") && note("{DUCKLAKE_CATALOG} stands for the lake, whatever a client calls it."),
    ),
    dialect === "duckdb" && card("Read it", instructions({ "Python SQL": () => sqlSteps(lake, view, null) })),
  ];
}
