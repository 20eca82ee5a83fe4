// The steps for the engines that read a table both in a way of their own and through Iceberg.
import { backticks, nameParts, quoted } from "./sql.js";
import { lines, needsToken, pipStep } from "./steps.js";

export const FIRST_ROWS = 10;
export const TESTED_DUCKDB = "duckdb-cli==1.5.5";

/** SQL cannot spell out a control character in a name, and an engine's prompt could take what follows for a command. */
function select(parts, quote, version) {
  if (parts.some((part) => /[^\P{Cc}\t]/u.test(part))) {
    throw new Error("This name has a control character, so it is not safe to paste as SQL. Use curl or Python.");
  }
  return `SELECT * FROM lake.${parts.map(quote).join(".")}${version} LIMIT ${FIRST_ROWS};`;
}

function settingsStep(lake, file, settings) {
  const token = needsToken(lake) ? ", with your token in place of YOUR_TOKEN" : "";
  return [`In ${file}${token}:`, "settings", lines(...settings)];
}

// In each, `version` is null for the newest.

export function duckdbSteps(requirement, caption, statements, table, version) {
  const query = select(nameParts(table), quoted, version === null ? "" : ` AT (VERSION => ${version})`);
  return [pipStep(requirement), [caption, "snippet", lines(...statements, query)]];
}

export const sparkSteps = (lake, settings, table, version) => [
  settingsStep(lake, "spark-defaults.conf", settings),
  [
    "Then, in spark-sql:",
    "snippet",
    select(nameParts(table), backticks, version === null ? "" : ` FOR VERSION AS OF ${version}`),
  ],
];

/** Trino has one name for a nested schema. */
export const trinoSteps = (lake, settings, parts, version) => [
  settingsStep(lake, "etc/catalog/lake.properties", settings),
  [
    "Restart Trino, and run:",
    "snippet",
    select(parts, quoted, version === null ? "" : ` FOR VERSION AS OF BIGINT '${version}'`),
  ],
];
