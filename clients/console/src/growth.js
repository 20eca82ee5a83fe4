// The charts of a table's rows and size over time.
import { pinned } from "./api.js";
import { stepChart } from "./chart.js";
import { h } from "./dom.js";
import { bytes, count, millis, toSecond } from "./format.js";
import { card, empty, note } from "./widgets.js";

export async function growth(lake, table) {
  const { points, complete } = await lake.get(
    `tables/${encodeURIComponent(table.table)}/growth`,
    pinned(table.snapshot),
  );
  const chart = (label, member, exactness, format) =>
    stepChart(
      label,
      points.map((point) => ({
        x: millis(point.snapshot.time),
        y: point[member],
        isExact: point[exactness],
        followsGap: point.follows_gap,
        when: toSecond(point.snapshot.time),
        name: `snapshot ${point.snapshot.id}`,
      })),
      format,
    );
  const start = `snapshot ${points[0].snapshot.id}`;
  const remarks = [
    !complete && `The history is long, so what came before ${start} is left out.`,
    points[0].follows_gap && `The snapshots before ${start} have expired.`,
    points.slice(1).some((point) => point.follows_gap) && "A dashed line marks where snapshots have expired.",
    points.some((point) => !point.size_exact) &&
      "Sizes before a flush or a compaction are estimates: each new file is shared among the snapshots of its rows.",
    points.some((point) => !point.rows_exact) &&
      "Tarn did not read some files that hold several snapshots, so their rows and bytes count at the first of those.",
  ].filter(Boolean);
  return card(
    "Growth",
    points.length < 2
      ? empty("There is no growth to draw until another snapshot changes the table.")
      : h(
          "div",
          { class: "pair" },
          chart("Rows", "rows", "rows_exact", count),
          chart("Size of data files", "size_bytes", "size_exact", bytes),
        ),
    remarks.length > 0 && note(remarks.join(" ")),
  );
}
