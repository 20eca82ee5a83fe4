// What the caller may do, from the levels that the server reports.
import { h } from "./dom.js";
import { ask, button } from "./widgets.js";

const LEVELS = ["none", "read", "write", "admin"];

function shortfall(held, level, object) {
  if (held === undefined || LEVELS.indexOf(held) >= LEVELS.indexOf(level)) return null;
  return `This needs a grant of ${level} on ${object}.${held === "none" ? "" : ` You have ${held}.`}`;
}

/** Null, or a sentence that names the missing grant. `table` is a reply of `GET tables/{name}`, or absent for the lake. */
export const lacks = (lake, level, table) =>
  table ? shortfall(table.level, level, `table ${table.table}`) : shortfall(lake.caller?.level, level, "the lake");

/** A button that, given a `lack`, is marked as unavailable and says why. It still takes the focus. */
export function actionButton(text, lack, click, attributes = {}) {
  if (!lack) return button(text, click, attributes);
  const explain = () => ask({ title: "You may not do this", content: h("p", {}, lack), verb: "OK", act() {} });
  return button(text, explain, { ...attributes, "aria-disabled": "true", title: lack });
}
