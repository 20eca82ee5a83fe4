// The field for a filter, and just enough of its syntax to explain it. Only Tarn decides what it keeps.
import { flatten } from "./columns.js";
import { h, show } from "./dom.js";
import { quoted, unquote } from "./sql.js";
import { failure, field, note } from "./widgets.js";

const MOST_NAMES = 30;
const MARK_CONTEXT = 40;

const TOKEN =
  /--[^\n]*|\/\*.*?\*\/|'(?:[^']|'')*'|"(?:[^"]|"")*"|(?<![\p{L}\p{N}_)])-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[\p{L}\p{N}_$]+|\S/gisu;

function tokens(filter) {
  return [...filter.matchAll(TOKEN)]
    .filter(([text]) => !/^(--|\/\*)/.test(text))
    .map(({ 0: text, index }) => ({ text, index, word: text.toLowerCase() }));
}

/** The parts that AND joins at the top, or else the whole. */
export function conditions(filter) {
  const parts = [];
  let [depth, start, isBetween] = [0, 0, false];
  for (const { word, index } of tokens(filter)) {
    if (["(", "[", "{", "case"].includes(word)) depth++;
    else if ([")", "]", "}", "end"].includes(word)) depth--;
    else if (depth > 0) continue;
    else if (word === "or") return [filter];
    else if (word === "between") isBetween = true;
    else if (word === "and" && isBetween) isBetween = false;
    else if (word === "and") {
      parts.push(filter.slice(start, index).trim());
      start = index + word.length;
    }
  }
  return [...parts, filter.slice(start).trim()];
}

/** The columns and struct fields that have bounds, each with `name` as a plan's `stats` takes it. */
export function boundedColumns(table) {
  const spell = (name) => (/^[a-z_]\w*$/i.test(name) ? name : quoted(name));
  return flatten(table.columns)
    .filter((path) => !path.at(-1).children && path.slice(0, -1).every(({ type }) => type === "struct"))
    .map((path) => ({
      name: path.map(({ name }) => spell(name)).join("."),
      steps: path.map(({ name }) => name.toLowerCase()),
      id: path.at(-1).id,
      type: path.at(-1).type,
    }));
}

/** Those of `columns` that the filter names, each with the `literals` that follow it, and whether it `testsNull`. */
export function mentions(filter, columns) {
  const list = tokens(filter);
  const found = new Map();
  let current = null;
  list.forEach(({ text }, i) => {
    const isStep = (step, j) =>
      list[i + 2 * j] &&
      !list[i + 2 * j].text.startsWith("'") &&
      unquote(list[i + 2 * j].word) === step &&
      (j === 0 || list[i + 2 * j - 1].text === ".");
    const column = list[i - 1]?.text !== "." && columns.find(({ steps }) => steps.every(isStep));
    if (column) {
      if (!found.has(column)) found.set(column, { ...column, literals: [], testsNull: false });
      current = found.get(column);
    } else if (/^('|-?\.?\d)/.test(text)) current?.literals.push(unquote(text));
    else if (current && /^(is|not)?null$/i.test(text) && /^[\p{L}\p{N}_"]/u.test(list[i - 1].text))
      current.testsNull = true;
    else if (/^or$/i.test(text)) current = null;
  });
  return [...found.values()];
}

/** The part of the filter that an error is about: Tarn gives its position in code points, and quotes it. */
function fault(filter, { message }) {
  const position = /at position (\d+) of the filter/.exec(message)?.[1];
  if (!position) return null;
  const start = [...filter].slice(0, position - 1).join("").length;
  let end = start;
  while (end < filter.length && message.includes(filter.slice(start, end + 1))) end++;
  return [start, start + filter.slice(start, end).trimEnd().length];
}

/**
 * A form that gives `apply` the filter that was typed. `guard` takes a promise of content that depends on `filter`. If
 * Tarn refuses the filter, the form shows why and where, and there is no content.
 */
export function filterForm(table, filter, verb, apply) {
  const input = h("input", {
    class: "filter",
    value: filter,
    placeholder: "fare > 10 AND day >= '2025-12-01'",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    "aria-describedby": "filter-problem",
    "data-focus": true,
  });
  input.setSelectionRange(filter.length, filter.length);
  const problem = h("div", { id: "filter-problem" });
  const names = boundedColumns(table).map(({ name }) => name);
  const submit = (event) => {
    event.preventDefault();
    apply(input.value.trim());
  };
  function refuse(error) {
    if (error.code !== "invalid_filter" && error.code !== "column_not_found") throw error;
    const place = fault(filter, error);
    input.ariaInvalid = "true";
    show(problem, failure(error));
    if (!place) return null;
    const [start, end] = place;
    const [before, after] = [filter.slice(0, start).slice(-MARK_CONTEXT), filter.slice(end, end + MARK_CONTEXT)];
    problem.prepend(h("p", { class: "filter fault" }, before, h("mark", {}, filter.slice(start, end) || " "), after));
    if (input.value === filter) input.setSelectionRange(start, end);
    return null;
  }
  return {
    form: h(
      "form",
      { class: "card", submit },
      h("div", { class: "controls" }, field("Filter", input), h("button", { class: "primary" }, verb)),
      problem,
      note("As after WHERE. Columns: ", names.slice(0, MOST_NAMES).join(", "), names.length > MOST_NAMES && ", …"),
    ),
    guard: (content) => content.catch(refuse),
  };
}
