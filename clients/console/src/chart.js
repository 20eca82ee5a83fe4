// A quantity that changes in steps over time.
import { h, svg } from "./dom.js";

const WIDTH = 520;
const HEIGHT = 130;
const MARGIN = 6;
const MOST_DOTS = 60;

/**
 * Each point has `x` and `y`, `name` and `when` as text, `isExact`, and `followsGap` if nothing is known of the time
 * since the point before. There are at least two, in the order of time.
 */
export function stepChart(label, points, format) {
  const [first, last] = [points[0], points.at(-1)];
  const peak = points.reduce((top, point) => (point.y > top.y ? point : top));
  const across = (point, i) =>
    last.x > first.x ? Math.min(1, Math.max(0, (point.x - first.x) / (last.x - first.x))) : i / (points.length - 1);
  const places = points.map((point, i) => [
    MARGIN + across(point, i) * (WIDTH - 2 * MARGIN),
    HEIGHT - MARGIN - (point.y / (peak.y || 1)) * (HEIGHT - 2 * MARGIN),
  ]);
  const steps = points.slice(1).map((point, i) => ({ from: places[i], to: places[i + 1], isGap: point.followsGap }));
  const path = (kind, isGap, draw) =>
    svg("path", { class: kind, d: steps.flatMap((step) => (step.isGap === isGap ? draw(step) : [])).join("") });
  const figure = ({ y, isExact }) => (isExact ? "" : "about ") + format(y);
  // A figure that is not exact may hide a higher peak.
  const top = figure({ y: peak.y, isExact: points.every(({ isExact }) => isExact) });
  const summary = `${label}: from ${figure(first)} at ${first.name} to ${figure(last)} at ${last.name}`;
  return h(
    "figure",
    {},
    h("figcaption", {}, h("b", {}, label), h("span", { class: "muted" }, `peak ${top}, latest ${figure(last)}`)),
    svg(
      "svg",
      { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": summary },
      path("area", false, ({ from, to }) => `M${from}H${to[0]}V${HEIGHT - MARGIN}H${from[0]}Z`),
      path("line", false, ({ from, to }) => `M${from}H${to[0]}V${to[1]}`),
      path("line gap", true, ({ from, to }) => `M${from}L${to}`),
      points.map((point, i) =>
        svg(
          "circle",
          {
            class: points.length > MOST_DOTS && point !== peak && "crowded",
            cx: places[i][0],
            cy: places[i][1],
            r: 2.5,
          },
          svg("title", {}, `${figure(point)} at ${point.name}, ${point.when} UTC`),
        ),
      ),
    ),
    h("div", { class: "axis" }, h("span", {}, first.when), h("span", {}, `${last.when} UTC`)),
  );
}
