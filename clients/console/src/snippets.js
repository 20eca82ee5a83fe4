// How to read a table with each of Tarn's own clients, and with DuckDB.
import { serverUrl } from "./api.js";
import { duckdbSteps, FIRST_ROWS, sparkSteps, TESTED_DUCKDB, trinoSteps } from "./engines.js";
import { manualLink } from "./manual.js";
import { queryText } from "./route.js";
import { nameParts, quoted } from "./sql.js";
import {
  clientProgram,
  clientStep,
  curlCommand,
  instructions,
  needsToken,
  packageStep,
  python,
  shell,
  tarnCommand,
  tokenStep,
} from "./steps.js";

export const planCommand = (lake, body) => curlCommand(lake, "plan", body);

const argument = (snapshot) => (snapshot === null ? "" : `, snapshot=${snapshot}`);

const pluginStep = (engine, command) => [
  ["Build ", manualLink("the plugin", `users/spark-and-trino#${engine}`), " in Tarn’s sources, and install it:"],
  "plugin",
  `make plugins && ${command}`,
];

/** `name` is a table's or a view's. Here and below, `snapshot` is null for the newest. */
export function sqlSteps(lake, name, snapshot) {
  const query = `SELECT * FROM ${nameParts(name).map(quoted).join(".")} LIMIT ${FIRST_ROWS}`;
  const statement = `lake.sql(${python(query)}${argument(snapshot)}).show()`;
  return [clientStep("[duckdb]"), tokenStep(lake), clientProgram(lake, statement)];
}

export function snippets(lake, { table, schema, name }, snapshot) {
  const rows = `tables/${encodeURIComponent(table)}/rows${queryText({ limit: FIRST_ROWS, snapshot })}`;
  const head = `${tarnCommand(lake, "head")}${snapshot === null ? "" : ` --snapshot ${snapshot}`} ${shell(table)}`;
  const plan = { snapshot: snapshot ?? undefined, scans: [{ table }] };
  const settings = (prefix) => [
    `${prefix}.uri=${serverUrl}`,
    `${prefix}.lake=${lake.name}`,
    needsToken(lake) && `${prefix}.token=YOUR_TOKEN`,
  ];
  return instructions({
    curl: () => [
      tokenStep(lake),
      ["The first rows:", "snippet", curlCommand(lake, rows)],
      ["The files and inlined rows that an engine must read:", "plan", planCommand(lake, plan)],
    ],
    "Command line": () => [packageStep(), tokenStep(lake), ["The first rows:", "snippet", head]],
    Python: () => [
      clientStep(),
      tokenStep(lake),
      clientProgram(lake, `print(lake.scan(${python(table)}${argument(snapshot)}).to_arrow())`),
      ["This reads the whole table. To read less, give scan a filter or columns."],
    ],
    "Python SQL": () => sqlSteps(lake, table, snapshot),
    DuckDB: () =>
      duckdbSteps(
        // DuckDB 1.5.5 cannot attach a later format.
        lake.info.format === "1.0" ? TESTED_DUCKDB : "duckdb-cli>=2",
        [
          "DuckDB goes straight to the lake’s PostgreSQL, and takes no token. In place of YOUR_DATABASE put what ",
          "the server has as its database, or printed at its start. A catalog outside the schema public also needs ",
          "METADATA_SCHEMA. Then, in duckdb:",
        ],
        ["INSTALL ducklake; INSTALL postgres;", "ATTACH 'ducklake:postgres:YOUR_DATABASE' AS lake (READ_ONLY);"],
        table,
        snapshot,
      ),
    Spark: () => [
      pluginStep("spark", 'cp build/tarn-spark.jar "$SPARK_HOME/jars/"'),
      ...sparkSteps(
        lake,
        ["spark.sql.catalog.lake=io.tarn.spark.TarnCatalog", ...settings("spark.sql.catalog.lake")],
        table,
        snapshot,
      ),
    ],
    Trino: () => [
      pluginStep("trino", 'cp -r build/tarn-trino "$TRINO_HOME/plugin/tarn"'),
      ...trinoSteps(lake, ["connector.name=tarn", ...settings("tarn")], [schema, name], snapshot),
    ],
  });
}
