// Just enough of a filter's syntax to explain it. Only Tarn decides what it keeps.
import { flatten } from "./columns.js";
import { quoted, unquote } from "./sql.js";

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
      type: path.at(-1).type,
    }));
}

/** Those of `columns` that the filter names, each with the `literals` that follow it. */
export function mentions(filter, columns) {
  const list = tokens(filter);
  const found = new Map();
  let current = [];
  list.forEach(({ text }, i) => {
    const isStep = (step, j) =>
      list[i + 2 * j] &&
      !list[i + 2 * j].text.startsWith("'") &&
      unquote(list[i + 2 * j].word) === step &&
      (j === 0 || list[i + 2 * j - 1].text === ".");
    const column = list[i - 1]?.text !== "." && columns.find(({ steps }) => steps.every(isStep));
    if (column) {
      if (!found.has(column)) found.set(column, []);
      current = found.get(column);
    } else if (/^('|-?\.?\d)/.test(text)) current.push(unquote(text));
    else if (/^or$/i.test(text)) current = [];
  });
  return [...found].map(([column, literals]) => ({ ...column, literals }));
}
