// The options by which a file is read. They stay hidden until an error names one, or the user asks for all.
import { h } from "./dom.js";
import { checkbox } from "./forms.js";
import { button, field } from "./widgets.js";

const YES_OR_NO = [
  ["true", "yes"],
  ["false", "no"],
];
const FORMATS = ["csv", "json", "ndjson", "arrow", "parquet"];
const OTHER_SUFFIXES = { tsv: "csv", jsonl: "ndjson", arrows: "arrow", feather: "arrow" };

// Each is a parameter of `POST rows`, with its label, and then an example, its choices, or nothing for a switch.
const OPTIONS = [
  ["format", "Format", FORMATS.map((format) => [format, format])],
  ["encoding", "Encoding", "windows-1252"],
  ["delimiter", "Delimiter", "; or tab"],
  ["header", "Header", YES_OR_NO],
  ["skip_lines", "Skip lines", "0"],
  ["null_text", "NULL text", "NA"],
  ["date_format", "Date format", "%d/%m/%Y"],
  ["timestamp_format", "Timestamp format", "%d/%m/%Y %H:%M"],
  [
    "decimal_separator",
    "Decimal separator",
    [
      [",", "a comma: 1,5"],
      [".", "a point: 1.5"],
    ],
  ],
  ["merge_schema", "Merge schema: add and widen columns"],
  ["ignore_extra_columns", "Ignore extra columns"],
  ["skip_bad_rows", "Skip bad rows, and list them"],
];

/** Undefined if the name does not tell, and then the server goes by the first bytes. */
export function formatOf(fileName) {
  const suffix = /\.(\w+?)(\.gz)?$/.exec(fileName.toLowerCase())?.[1];
  return FORMATS.find((format) => format === suffix || format === OTHER_SUFFIXES[suffix]);
}

function control([name, label, kind]) {
  if (!kind) return checkbox(name, label, { value: "true" });
  if (typeof kind === "string") return field(label, h("input", { name, placeholder: `such as ${kind}` }));
  const choices = [["", "as the file shows"], ...kind].map(([value, text]) => h("option", { value }, text));
  return field(label, h("select", { name }, choices));
}

/** `fields` go in a form. `offer` shows those that an error's hint names, and `all` is a button that shows the rest. */
export function readingOptions() {
  const labels = OPTIONS.map((option) => Object.assign(control(option), { hidden: true }));
  function reveal(chosen) {
    chosen.forEach((label) => (label.hidden = false));
    chosen[0]?.control.focus();
  }
  const all = button("Reading options", () => {
    reveal(labels);
    all.hidden = true;
  });
  const offer = (error) => reveal(labels.filter((label) => error.hint?.split(/\W/).includes(label.control.name)));
  return { fields: h("div", { class: "controls" }, labels), offer, all };
}
