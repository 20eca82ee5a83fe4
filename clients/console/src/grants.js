// Grants: naming, listing, giving and removing them.
import { unless } from "./api.js";
import { h } from "./dom.js";
import { choice, select, textInput, warning } from "./forms.js";
import { actionButton, isOnLake, isOnTable, lacks, LEVELS } from "./rights.js";
import { go, href, refresh } from "./route.js";
import { ask, badge, button, empty, field, longGrid, note } from "./widgets.js";

const SCOPES = { table: "A table", name: "Whichever table has a name", schema: "A schema" };
const HOLDERS = { token: "A token", claim: "Everyone whose JWT has a claim" };

function objectText(grant) {
  if (isOnLake(grant)) return "the lake";
  if (grant.by_name) return `the name ${grant.table}`;
  return isOnTable(grant) ? `table ${grant.table ?? grant.table_id}` : `schema ${grant.schema ?? grant.schema_id}`;
}

export const objectCell = (grant) => [objectText(grant), " ", grant.dropped && badge("dropped")];
const holderText = ({ token, claim, value }) => (token ? `token ${token}` : `claim ${claim} = ${value}`);

/** The fields for a level and an object. `grantOf` reads their values. */
export function grantFields(lake) {
  const objectField = (scope) =>
    scope !== "lake" && field(scope === "schema" ? "Schema" : "Table", textInput("object"));
  return [
    field("Level", select("level", Object.fromEntries(LEVELS.map((level) => [level, level])))),
    choice("On", "scope", lacks(lake, "admin") ? SCOPES : { ...SCOPES, lake: "The whole lake" }, objectField),
  ];
}

export function grantOf({ level, scope, object }) {
  if (scope === "lake") return { level };
  return { level, [scope === "schema" ? "schema" : "table"]: object.trim(), by_name: scope === "name" };
}

export function grantButton(lake) {
  const holderFields = (holder) =>
    holder === "token"
      ? field("Token's name", textInput("token"))
      : [field("Claim", textInput("claim", { placeholder: "groups" })), field("Value", textInput("value"))];
  const open = () =>
    ask({
      title: "Give a grant",
      content: h(
        "div",
        { class: "fields" },
        choice("To", "holder", HOLDERS, holderFields),
        grantFields(lake),
        note("If they have a grant on it already, this replaces its level, even by a lower one, and even your own."),
      ),
      verb: "Grant",
      async act(values) {
        const [token, claim, value] = [values.token, values.claim, values.value].map((text) => text?.trim());
        const { schema, table, by_name } = await lake.send("POST", "grants", {
          ...grantOf(values),
          token,
          claim,
          value,
        });
        // Only the lake's admin has one list of all grants. A grant by name is in that of its schema.
        const shown = lacks(lake, "admin") && !by_name ? { schema, table } : {};
        if (!lake.signal.aborted) go(href(lake.name, "access", null, shown));
      },
    });
  return !lake.isReadOnly && button("Grant…", open);
}

function removeButton(lake, grant) {
  const { caller } = lake.caller;
  const text = `${grant.level} on ${objectText(grant)} from ${holderText(grant)}`;
  const open = () =>
    ask({
      title: `Remove ${text}?`,
      content: [
        h("p", {}, "It ends within a second. Signed URLs and keys that were lent under it last until they expire."),
        caller === `token:${grant.token}` && warning("This grant is your own. You may be unable to give it back."),
        grant.claim && caller?.startsWith("oidc:") && warning("If your JWT has this claim, you lose the grant too."),
      ],
      verb: "Remove",
      isDangerous: true,
      async act() {
        // It is gone already if the reply to an earlier press was lost.
        await unless(["not_found"], lake.send("DELETE", `grants/${grant.id}`));
        if (!lake.signal.aborted) refresh();
      },
    });
  const lack = grant.by_name && !lake.caller.grants.some((own) => own.level === "admin" && !isOnTable(own));
  return actionButton("Remove…", lack && "This needs a grant of admin on the table's schema.", open, {
    "aria-label": `Remove ${text}`,
  });
}

/** The grants on some objects, each of which has a `schema`, a `table`, or neither for all of the lake's. */
export async function grantList(lake, objects) {
  const lists = await Promise.all(objects.map(({ schema, table }) => lake.list("grants", { schema, table })));
  const grants = [...new Map(lists.flatMap(({ items }) => items.map((grant) => [grant.id, grant]))).values()];
  if (grants.length === 0) return empty("There are no grants.");
  const toRow = (grant) => [
    holderText(grant),
    grant.level,
    objectCell(grant),
    grant.granted_by,
    ...(lake.isReadOnly ? [] : [h("div", { class: "actions" }, removeButton(lake, grant))]),
  ];
  return longGrid("Grants", ["To", "Level", "On", "Given by", ...(lake.isReadOnly ? [] : ["Actions"])], grants, toRow);
}
