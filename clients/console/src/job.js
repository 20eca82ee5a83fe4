// One job: its progress while it runs, and then its result.
import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { capital, count, plural, time, words } from "./format.js";
import { isActive, jobKind, jobProgress, jobScope, jobState, lacksForJob, live, startJob } from "./jobs.js";
import { actionButton } from "./rights.js";
import { href } from "./route.js";
import { attempter, badge, button, card, empty, failure, figures, longGrid, note } from "./widgets.js";

const reasons = { headings: ["Table", "Reason"], toRow: ({ table, reason }) => [table, reason] };

// The server cuts each list short, and `total` is the member that counts it all.
const LISTS = {
  findings: {
    title: "Findings",
    total: "finding_count",
    headings: ["Kind", "Table", "What is wrong", "What to do"],
    toRow: (finding) => [
      badge(words(finding.kind), "bad"),
      finding.table,
      [
        finding.message,
        finding.path && !finding.message?.includes(finding.path) && h("div", { class: "muted" }, finding.path),
      ],
      finding.advice,
    ],
  },
  failures: { title: "Failures", total: "failure_count", ...reasons },
  bad_rows: {
    title: "Bad rows",
    total: "bad_row_count",
    headings: ["File", "#Line", "Column", "What is wrong", "Row"],
    toRow: ({ path, line, column, message, row }) => [path, count(line), column, message, row && h("code", {}, row)],
  },
  skipped: { title: "Skipped", total: "skipped_count", ...reasons },
  iceberg_refusals: { title: "Tables that Iceberg cannot serve", ...reasons },
  files: { title: "Files", total: "files_removed", headings: ["Path"], toRow: ({ path }) => [path] },
};

function listCard(result, member) {
  const { title, total, headings, toRow } = LISTS[member];
  const items = result[member];
  const rest = (result[total] ?? 0) - items.length;
  if (items.length === 0 && rest <= 0) return null;
  const cut =
    items.length > 0
      ? `The first ${count(items.length)} are listed. There ${rest === 1 ? "is" : "are"} ${count(rest)} more.`
      : `${plural(rest, "item")}, which you may not see.`;
  return card(
    title,
    rest > 0 && h("p", { class: "banner" }, cut),
    items.length > 0 && longGrid(title, headings, items, toRow, { stacks: true }),
  );
}

const countLabel = (name) =>
  capital(
    words(name)
      .replace(/^skipped count$/, "skipped")
      .replace(/ count$/, "s"),
  );

function outcome({ result, type, state, dry_run: isDry }) {
  if (!result) return null;
  const numbers = Object.entries(result).filter(([name, value]) => typeof value === "number" && name !== "snapshot");
  return [
    isDry && note("Nothing was changed. These are the counts that a real run would begin with."),
    figures(numbers.map(([name, value]) => [countLabel(name), count(value)])),
    type === "check" &&
      state === "done" &&
      result.finding_count === 0 &&
      card("Findings", empty("The check found no damage.")),
    Object.keys(LISTS).map((member) => result[member] && listCard(result, member)),
  ];
}

/** Whoever sees a job on a table is that table's admin. A load's paths and options are not part of its record. */
function realRun(lake, job, attempt) {
  const { type, table_id: id, older_than: age, purge, max_removals: most } = job;
  if (lake.isReadOnly || !job.dry_run || job.state !== "done" || type === "load") return null;
  if (job.table_dropped) return note("It cannot be run for real, because its table has been dropped.");
  const table = id === undefined ? undefined : { id, table: job.table, level: "admin" };
  const request = { type, older_than: age ?? undefined, purge: purge || undefined, max_removals: most };
  const start = () => attempt(() => startJob(lake, table, request));
  return actionButton("Run it for real", lacksForJob(lake, type, table), start);
}

function draw(lake, job, attempt) {
  const cancel = () => attempt(() => lake.send("DELETE", `jobs/${job.id}`));
  const snapshot = job.result?.snapshot;
  const facts = [
    ["Type", jobKind(job)],
    ["Covers", jobScope(lake, job)],
    ["Older than", time(job.older_than)],
    ["Asked by", job.scheduled ? "the scheduler" : job.requested_by],
    ["Queued", time(job.created_at)],
    ["Finished", time(job.finished_at)],
    [
      "Committed",
      snapshot &&
        h("a", { href: href(lake.name, "table", job.table, { snapshot, id: job.table_id }) }, `snapshot ${snapshot}`),
    ],
  ];
  return [
    h(
      "section",
      { class: "card" },
      h("p", {}, h("span", { role: "status" }, jobState(job)), jobProgress(job)),
      h(
        "dl",
        { class: "facts" },
        facts.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
      ),
      job.error && failure({ message: job.error }),
      !lake.isReadOnly && isActive(job) && !job.cancel_requested && button("Cancel the job", cancel),
      realRun(lake, job, attempt),
    ),
    outcome(job),
  ];
}

export async function jobView(lake, { name: id }) {
  if (!/^\d+$/.test(id)) throw new ApiError({ message: "The address names no job." });
  const problem = h("div");
  const attempt = attempter(problem);
  const content = await live(lake, {
    fetch: () => lake.get(`jobs/${id}`),
    draw: (job) => draw(lake, job, attempt),
    isBusy: isActive,
    isFinal: (job) => !isActive(job),
  });
  return [h("h1", {}, `Job ${id}`), problem, content];
}
