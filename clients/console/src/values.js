// A value of a table, for people. Nothing is rounded, and what is not data never looks like text.
import { h } from "./dom.js";

const LONGEST_SHOWN = 80;

export const isNumeric = ({ type }) => /^(u?int\d|float|decimal)/.test(type);

const scalar = (value) => (Object.is(value, -0) ? "-0" : String(value));

/** Inside a nested value a text has quotes, so that it differs from NULL and from a number. */
function spell(value, column) {
  if (value === null) return "NULL";
  const { type, children } = column;
  const list = (open, items, close) => open + items.join(", ") + close;
  if (type === "list")
    return list(
      "[",
      value.map((item) => spell(item, children[0])),
      "]",
    );
  if (type === "struct")
    return list(
      "{",
      children.map((field) => `${field.name}: ${spell(value[field.name], field)}`),
      "}",
    );
  if (type === "map")
    return list(
      "{",
      value.map((pair) => pair.map((part, i) => spell(part, children[i])).join(": ")),
      "}",
    );
  return isNumeric(column) ? scalar(value) : JSON.stringify(value);
}

/** A long value, or one of several lines, opens to its whole. */
export function cell(text) {
  if (text == null || text === "") return h("span", { class: "absent" }, text === "" ? "empty" : "NULL");
  const [start] = text.match(new RegExp(`^.{0,${LONGEST_SHOWN}}`, "u"));
  if (start === text) return h("span", { class: "value" }, text);
  return h("details", { class: "value" }, h("summary", {}, `${start}…`), h("div", {}, text));
}

export const valueCell = (value, column) =>
  cell(value === null ? null : typeof value === "object" ? spell(value, column) : scalar(value));
