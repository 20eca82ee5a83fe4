// What the caller may do, from the levels and grants that the server reports.
import { h } from "./dom.js";
import { tell } from "./forms.js";
import { button } from "./widgets.js";

export const LEVELS = ["read", "write", "admin"];

const covers = (held, level) => LEVELS.indexOf(held) >= LEVELS.indexOf(level);
const hasGrant = (lake, level, isWanted) =>
  lake.caller.grants.some((grant) => !grant.dropped && covers(grant.level, level) && isWanted(grant));

export const isOnTable = (grant) => "table" in grant;
export const isOnLake = (grant) => !isOnTable(grant) && !("schema" in grant);

/**
 * Null, or a sentence that names the missing grant. Without a table it is about the lake. A table from a list has no
 * `level`, so it is marked only if the caller has that level nowhere.
 */
export function lacks(lake, level, table) {
  const isAllowed = table?.level
    ? covers(table.level, level)
    : hasGrant(lake, level, (grant) => table || isOnLake(grant));
  return isAllowed ? null : `This needs a grant of ${level} on ${table ? `table ${table.table}` : "the lake"}.`;
}

/** The same for making a table, in any schema. */
export const lacksSchema = (lake) =>
  hasGrant(lake, "write", (grant) => !isOnTable(grant))
    ? null
    : "This needs a grant of write on the schema of the new table.";

/** A button that, given a `lack`, is marked as unavailable. It still takes the focus, and says why when it is pressed. */
export function actionButton(text, lack, click, attributes = {}) {
  if (!lack) return button(text, click, attributes);
  const explain = () => tell("You may not do this", h("p", {}, lack));
  return button(text, explain, { ...attributes, "aria-disabled": "true", title: lack });
}
