// Numbers and times, for people.
import { h } from "./dom.js";

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ");
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);

export function bytes(number) {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, number)) / 10));
  const scaled = number / 1024 ** power;
  return `${scaled.toLocaleString("en", { maximumFractionDigits: scaled < 100 ? 1 : 0 })} ${UNITS[power]}`;
}

/** The number that a text of `count`, `rows` or `bytes` stands for, or NaN. */
export function amount(text) {
  const [, digits, unit = "B"] = /^(?:about )?([+-]?[\d,.]+)(?: (\w+))?$/.exec(text) ?? [];
  return UNITS.includes(unit) ? Number(digits?.replaceAll(",", "")) * 1024 ** UNITS.indexOf(unit) : NaN;
}

/** Milliseconds of a date or timestamp in the API's form. NaN for any that JavaScript has no reading of. */
export function millis(text) {
  const parts = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::[\d.]+)?))?(?:\+00)?$/.exec(text);
  return parts ? Date.parse(`${parts[1]}T${parts[2] ?? "00:00"}Z`) : NaN;
}

export const toSecond = (text) => text.replace(/(\.\d+)?\+00$/, "");
export const time = (text) => (text == null ? "" : h("time", { title: text }, toSecond(text), " UTC"));

/** The row count of an entry of `GET counts`. */
export const rows = (counts) => (counts.exact ? "" : "about ") + count(counts.rows);
