// A quantity that changes in steps over time.
import { h, svg } from "./dom.js";

const WIDTH = 520;
const HEIGHT = 130;
const MARGIN = 6;

/** Each point has `x` and `y`, and `name` and `when` as text. There are at least two, in the order of time. */
export function stepChart(label, points, format) {
  const [first, last] = [points[0], points.at(-1)];
  const top = Math.max(...points.map(({ y }) => y));
  const across = (point, i) =>
    last.x > first.x ? Math.min(1, Math.max(0, (point.x - first.x) / (last.x - first.x))) : i / (points.length - 1);
  const places = points.map((point, i) => [
    MARGIN + across(point, i) * (WIDTH - 2 * MARGIN),
    HEIGHT - MARGIN - (point.y / (top || 1)) * (HEIGHT - 2 * MARGIN),
  ]);
  const line = `M${places[0]}${places.map(([x, y]) => `H${x}V${y}`).join("")}`;
  const summary = `${label}: from ${format(first.y)} at ${first.name} to ${format(last.y)} at ${last.name}`;
  return h(
    "figure",
    {},
    h("figcaption", {}, h("b", {}, label), h("span", { class: "muted" }, `at most ${format(top)}`)),
    svg(
      "svg",
      { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": summary },
      svg("path", { class: "area", d: `${line}V${HEIGHT - MARGIN}H${MARGIN}Z` }),
      svg("path", { class: "line", d: line }),
      points.map((point, i) =>
        svg(
          "circle",
          { cx: places[i][0], cy: places[i][1], r: 2.5 },
          svg("title", {}, `${format(point.y)} at ${point.name}, ${point.when} UTC`),
        ),
      ),
    ),
    h("div", { class: "axis" }, h("span", {}, first.when), h("span", {}, `${last.when} UTC`)),
  );
}
