// Commands that read a table. A name is quoted for each language, and the token is never written out.
import { token } from "./api.js";
import { h, show } from "./dom.js";
import { quoted, unquote } from "./sql.js";
import { button, code } from "./widgets.js";

const shell = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const backticks = (name) => `\`${name.replaceAll("`", "``")}\``;

export function planCommand(lake, body) {
  const authorization = token() ? ' -H "Authorization: Bearer $TARN_TOKEN"' : "";
  return `curl ${shell(`${location.origin}${lake.root}/plan`)}${authorization} \\\n  -d ${shell(JSON.stringify(body))}`;
}

function texts(lake, table, snapshot) {
  const isPast = snapshot !== null;
  const version = isPast ? ` FOR VERSION AS OF ${snapshot}` : "";
  const parts = table.table.match(/"(?:[^"]|"")*"|[^.]+/g).map(unquote);
  const name = (quote, steps = parts) => `lake.${steps.map(quote).join(".")}`;
  const lines = (...all) => all.filter((line) => line !== false).join("\n");
  const hasToken = token() !== null;
  const setting = (text) => `--   spark.sql.catalog.lake${text}`;
  return {
    curl: planCommand(lake, { snapshot: snapshot ?? undefined, scans: [{ table: table.table }] }),
    Python: lines(
      hasToken && "import os",
      "import tarn",
      "",
      `lake = tarn.Client(${JSON.stringify(location.origin)}, lake=${JSON.stringify(lake.name)}${hasToken ? ', token=os.environ["TARN_TOKEN"]' : ""})`,
      `print(lake.scan(${JSON.stringify(table.table)}${isPast ? `, snapshot=${snapshot}` : ""}).to_arrow())`,
    ),
    DuckDB: lines(
      "-- DuckDB goes straight to the lake's PostgreSQL:",
      "--   ATTACH 'ducklake:postgres:host=HOST dbname=NAME' AS lake;",
      `SELECT * FROM ${name(quoted)}${isPast ? ` AT (VERSION => ${snapshot})` : ""};`,
    ),
    Spark: lines(
      "-- With --jars tarn-spark.jar, and these settings:",
      setting("=io.tarn.spark.TarnCatalog"),
      setting(`.uri=${location.origin}`),
      setting(`.lake=${lake.name}`),
      hasToken && setting(".token=TOKEN"),
      `SELECT * FROM ${name(backticks)}${version};`,
    ),
    Trino: lines(
      "-- With this in etc/catalog/lake.properties:",
      "--   connector.name=tarn",
      `--   tarn.uri=${location.origin}`,
      `--   tarn.lake=${lake.name}`,
      hasToken && "--   tarn.token=TOKEN",
      `SELECT * FROM ${name(quoted, [table.schema, table.name])}${version};`,
    ),
  };
}

/** `snapshot` is null for the newest. */
export function snippets(lake, table, snapshot) {
  const holder = h("div");
  const buttons = Object.entries(texts(lake, table, snapshot)).map(([language, text]) =>
    button(language, (event) => {
      buttons.forEach((other) => (other.ariaPressed = other === event.target));
      show(holder, code(`${language} snippet`, text));
    }),
  );
  buttons[0].click();
  return [h("div", { class: "switch", role: "group", "aria-label": "Language" }, buttons), holder];
}
