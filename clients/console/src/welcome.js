// A lake in which the caller sees no table, and the ways to make the first.
import { h } from "./dom.js";
import { manualLink } from "./manual.js";
import { lacks } from "./rights.js";
import { queryText } from "./route.js";
import {
  clientProgram,
  clientStep,
  curlCommand,
  instructions,
  lines,
  packageStep,
  python,
  shell,
  tarnCommand,
  tokenStep,
} from "./steps.js";
import { creationPrefix, uploadForm, whyNotLoad } from "./upload.js";
import { card, empty } from "./widgets.js";

const PAGES = [
  ["Tutorial", "users/tutorial", "load a table, make a mistake, and undo it"],
  ["Loading files", "users/loading", "types, options and bad rows"],
  ["Command line", "users/command-line", "load, look and undo from a shell"],
  ["Python", "users/python", "SQL, scans and writes"],
  ["Iceberg clients", "users/iceberg-clients", "PyIceberg, DuckDB, Spark, Trino and others"],
  ["Adopting a lake", "operators/deploying#adopting-an-existing-lake", "serve a DuckLake that you already have"],
  ["Access control", "operators/access", "tokens and grants"],
];
const CITIES = [
  { city: "Oslo", founded: 1040 },
  { city: "Bergen", founded: 1070 },
];

function commands(lake) {
  const table = `${creationPrefix(lake)}cities`;
  // Some lakes require one.
  const message = "First rows";
  const rows = `tables/${encodeURIComponent(table)}/rows${queryText({ create: true, message })}`;
  const csv = [Object.keys(CITIES[0]), ...CITIES.map(Object.values)].join("\\n");
  const load = `printf '${csv}\\n' |\n  ${tarnCommand(lake, "load")} --message ${shell(message)} ${shell(table)} -`;
  const program = lines(
    `with lake.transaction(message=${python(message)}) as tx:`,
    `    tx.create_table(${python(table)}, {"city": "varchar", "founded": "int64"})`,
    `    tx.append(${python(table)}, ${python(CITIES)})`,
    "",
    `print(lake.scan(${python(table)}).to_arrow())`,
  );
  return instructions({
    curl: () => [tokenStep(lake), ["This makes a table of two rows:", "snippet", curlCommand(lake, rows, CITIES)]],
    "Command line": () => [
      packageStep(),
      tokenStep(lake),
      ["This makes a table of two rows. A file’s name can take the place of the last dash:", "snippet", load],
    ],
    Python: () => [clientStep(), tokenStep(lake), clientProgram(lake, program)],
  });
}

export function welcome(lake) {
  const obstacle = whyNotLoad(lake);
  const state = lacks(lake, "read") ? "There are no tables here that you can see." : "This lake has no tables yet.";
  const item = ([title, page, text]) => h("li", {}, manualLink(title, page), `: ${text}`);
  return [
    empty(state, obstacle && ` ${obstacle}`),
    !obstacle && [card("Make a table of a file", uploadForm(lake)), card("Or make one with a command", commands(lake))],
    card("The manual", h("ul", { class: "pages" }, PAGES.map(item))),
  ];
}
