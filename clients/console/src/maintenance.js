// Starting a job, and the newest jobs of the lake or of one table.
import { h } from "./dom.js";
import { time } from "./format.js";
import { isActive, jobKind, jobProgress, jobState, live, startJob } from "./jobs.js";
import { href } from "./route.js";
import { findTable, tableHeading } from "./table.js";
import { attempter, card, deferred, empty, field, grid, note } from "./widgets.js";

const PAGE = 50;
const TYPES = {
  check: "Looks for damage, and changes nothing.",
  flush: "Moves inlined rows and deletes into Parquet files.",
  compact: "Joins small files, and rewrites those that are mostly deleted.",
  expire: "Removes old snapshots, and schedules the files that only they had for deletion.",
  cleanup: "Removes the files that are scheduled for deletion.",
  orphans: "Removes Parquet files that the catalog does not know.",
};
const TAKES_AGE = ["expire", "cleanup", "orphans"];

function jobForm(lake, table) {
  const types = Object.keys(TYPES).filter((name) => !table || name !== "expire");
  const type = h(
    "select",
    { change: adapt },
    types.map((name) => h("option", {}, name)),
  );
  const age = h("input", { placeholder: "30d, or a timestamp" });
  const ageField = field("Older than", age);
  const dryRun = h("button", { name: "dry" }, "Dry run");
  const [meaning, outcome] = [note(), h("div")];
  function adapt() {
    ageField.hidden = !TAKES_AGE.includes(type.value);
    dryRun.hidden = type.value === "check";
    meaning.textContent = `${TYPES[type.value]} It covers ${table ? "this table" : "the whole lake"}.`;
  }
  const attempt = attempter(outcome);
  function submit(event) {
    event.preventDefault();
    const request = {
      type: type.value,
      table: table?.table,
      older_than: (!ageField.hidden && age.value.trim()) || undefined,
      dry_run: !dryRun.hidden && event.submitter === dryRun,
    };
    attempt(() => startJob(lake, request));
  }
  adapt();
  return h(
    "form",
    { submit },
    h("div", { class: "controls" }, field("Job", type), ageField, dryRun, h("button", { class: "primary" }, "Run")),
    meaning,
    outcome,
  );
}

function jobList(lake, route, { jobs, next_page_token: next }) {
  if (jobs.length === 0) return empty("No job has run here yet.");
  const toRow = (job) => [
    h("a", { href: href(lake.name, "job", String(job.id)), "aria-label": `Job ${job.id}` }, String(job.id)),
    jobKind(job),
    job.table ?? h("span", { class: "muted" }, "whole lake"),
    [jobState(job), jobProgress(job), job.error],
    job.scheduled ? "the scheduler" : job.requested_by,
    time(job.created_at),
  ];
  const link = (text, page) => h("a", { href: href(lake.name, "jobs", route.name, { page }) }, text);
  return [
    grid("Jobs", ["#Job", "Type", "Covers", "State", "Asked by", "Queued"], jobs.map(toRow)),
    h("div", { class: "actions" }, route.query.page && link("Newest", null), next && link("Older", next)),
  ];
}

export async function maintenanceView(lake, route) {
  const table = route.name === null ? null : await findTable(lake, route);
  const follow = () =>
    live(lake, {
      fetch: () => lake.get("jobs", { table: table?.table, limit: PAGE, page_token: route.query.page }),
      draw: (page) => jobList(lake, route, page),
      isBusy: ({ jobs }) => jobs.some(isActive),
    });
  return [
    table ? tableHeading(lake, route, table) : h("h1", {}, "Maintenance"),
    card("Start a job", lake.isReadOnly ? empty("This lake is served read-only.") : jobForm(lake, table)),
    card("Jobs", deferred(follow)),
  ];
}
