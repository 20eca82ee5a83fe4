// Files' bounds in one column, drawn as ranges on an axis that they share.
import { h, svg } from "./dom.js";
import { millis } from "./format.js";

const INFINITIES = { inf: Infinity, "-inf": -Infinity, infinity: Infinity, "-infinity": -Infinity };

/** Numbers and times are placed by value. Anything else is placed by its rank among `values`. */
function measure(type, values) {
  const infinite = (value) => (Object.hasOwn(INFINITIES, value) ? INFINITIES[value] : undefined);
  if (/^(u?int\d|float|decimal)/.test(type)) return (value) => infinite(value) ?? Number(value);
  if (/^(date|timestamp)/.test(type)) return (value) => infinite(value) ?? millis(value);
  const ranks = new Map([...new Set(values.map(String))].sort().map((text, rank) => [text, rank]));
  return (value) => ranks.get(String(value));
}

export const hasBounds = (stats) => stats?.min !== undefined && stats?.max !== undefined;
export const isAllNull = (stats) => stats?.value_count === 0 && stats.null_count > 0;
export const mayHaveNan = ({ type }, stats) => type.startsWith("float") && stats.contains_nan !== false;

function describe(column, stats) {
  if (!hasBounds(stats)) return isAllNull(stats) ? "only NULL" : "no bounds";
  const range = stats.min === stats.max ? String(stats.min) : `${stats.min} to ${stats.max}`;
  return range + (stats.null_count > 0 ? ", NULL" : "") + (mayHaveNan(column, stats) ? ", maybe NaN" : "");
}

/** Returns a function that draws one file's range, with a mark at each of the filter's literals. */
export function rangeDrawer(column, files) {
  const ends = files
    .map((file) => file.stats?.[column.name])
    .filter(hasBounds)
    .flatMap(({ min, max }) => [min, max]);
  const number = measure(column.type, [...ends, ...column.literals]);
  const finite = [...ends, ...column.literals]
    .map(number)
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  const [low, high] = [finite[0], finite.at(-1)];
  const percent = (value) =>
    high > low ? 1 + 98 * Math.min(1, Math.max(0, (number(value) - low) / (high - low))) : 50;
  const marks = column.literals.map(percent).filter(Number.isFinite).slice(0, 20);
  return (file, isKept) => {
    const stats = file.stats?.[column.name];
    const [from, to] = hasBounds(stats) ? [percent(stats.min), percent(stats.max)] : [NaN, NaN];
    return h(
      "div",
      { class: "range" },
      svg(
        "svg",
        { "aria-hidden": "true" },
        svg("line", { class: "track", x1: 0, x2: "100%", y1: 7, y2: 7 }),
        from <= to && svg("line", { class: isKept ? "kept" : "dropped", x1: `${from}%`, x2: `${to}%`, y1: 7, y2: 7 }),
        marks.map((mark) => svg("line", { class: "mark", x1: `${mark}%`, x2: `${mark}%`, y1: 0, y2: 14 })),
      ),
      h("small", { title: describe(column, stats) }, describe(column, stats)),
    );
  };
}
