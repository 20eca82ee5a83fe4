// The caller's own grants, and the tokens and grants that the caller manages.
import { h } from "./dom.js";
import { warning } from "./forms.js";
import { grantButton, grantList, objectCell } from "./grants.js";
import { isOnLake, lacks } from "./rights.js";
import { go, href } from "./route.js";
import { tokenButton, tokenList } from "./tokens.js";
import { card, deferred, empty, field, longGrid, note } from "./widgets.js";

const NO_AUTHENTICATION =
  "This server runs without authentication: every caller is an admin, and tokens and grants have no effect until it is started with --auth.";

function ownGrants({ caller, grants }) {
  return card(
    "Your grants",
    note(`You are ${caller}. Write includes read, and admin includes both.`),
    longGrid("Your grants", ["On", "Level"], grants, (grant) => [objectCell(grant), grant.level]),
  );
}

function tableFinder(lake, table) {
  const input = h("input", { type: "search", value: table, autocomplete: "off", autocapitalize: "off" });
  const submit = (event) => {
    event.preventDefault();
    go(href(lake.name, "access", null, { table: input.value.trim() }));
  };
  return h("form", { class: "controls", submit }, field("Only those on a table", input), h("button", {}, "Show"));
}

export function accessView(lake, { query: { schema, table } }) {
  const tokenLack = lacks(lake, "admin");
  const owned = lake.caller.grants.filter(({ level, dropped }) => level === "admin" && !dropped);
  const grantLack = owned.length === 0 && "This needs a grant of admin on a table, a schema or the lake.";
  const objects = schema || table || owned.some(isOnLake) ? [{ schema, table }] : owned;
  const lead = (text, action) => h("div", { class: "lead" }, note(text), action);
  const reach = tokenLack
    ? "Those on the schemas and tables that you were made an admin of. Name a table to see those inside a schema."
    : "Grants from the server's --grant-claim setting are not listed.";
  return [
    h("h1", {}, "Access"),
    lake.caller.caller === null ? warning(NO_AUTHENTICATION) : ownGrants(lake.caller),
    card(
      "Tokens",
      tokenLack
        ? empty(tokenLack)
        : [lead("A token is valid for this lake only.", tokenButton(lake)), deferred(() => tokenList(lake))],
    ),
    card(
      schema || table ? `Grants on ${schema ?? table}` : "Grants",
      grantLack
        ? empty(grantLack)
        : [lead(reach, grantButton(lake)), tableFinder(lake, table), deferred(() => grantList(lake, objects))],
    ),
  ];
}
