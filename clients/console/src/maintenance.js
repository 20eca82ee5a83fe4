// Starting a job, and the newest jobs of the lake or of one table.
import { h, show } from "./dom.js";
import { time } from "./format.js";
import { destroys, isActive, jobKind, jobProgress, jobScope, jobState, lacksForJob, live, startJob } from "./jobs.js";
import { actionButton, lacks } from "./rights.js";
import { go, href } from "./route.js";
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

function jobForm(lake, table) {
  const types = Object.keys(TYPES).filter((name) => !table || name !== "expire");
  const type = h(
    "select",
    { change: adapt },
    types.map((name) => h("option", { value: name }, name, lacksForJob(lake, name, table) && " (not allowed)")),
  );
  const age = h("input", { placeholder: "30d, or a timestamp" });
  const ageField = field("Older than", age);
  const [buttons, meaning, outcome] = [h("div", { class: "switch" }), note(), h("div")];
  const attempt = attempter(outcome);
  function start(isDry) {
    const olderThan = (!ageField.hidden && age.value.trim()) || undefined;
    attempt(() => startJob(lake, table, { type: type.value, older_than: olderThan, dry_run: isDry }));
  }
  function adapt() {
    const lack = lacksForJob(lake, type.value, table);
    ageField.hidden = !destroys(type.value);
    show(
      buttons,
      type.value !== "check" && actionButton("Dry run", lack, () => start(true)),
      actionButton("Run", lack, () => start(false), { class: "primary" }),
    );
    meaning.textContent = `${TYPES[type.value]} It covers ${table ? "this table" : "the whole lake"}. ${lack ?? ""}`;
  }
  // Enter in the age is a dry run.
  function submit(event) {
    event.preventDefault();
    buttons.firstChild.click();
  }
  adapt();
  return h(
    "form",
    { submit },
    h("div", { class: "controls" }, field("Job", type), ageField, buttons),
    meaning,
    outcome,
  );
}

function jobList(lake, route, { jobs, next_page_token: next }) {
  if (jobs.length === 0) return empty("No job has run here yet.");
  const toRow = (job) => [
    h("a", { href: href(lake.name, "job", String(job.id)), "aria-label": `Job ${job.id}` }, String(job.id)),
    jobKind(job),
    jobScope(lake, job),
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

/** For a caller who may not list jobs, but may open the loads that it has started. */
function jobFinder(lake, lack) {
  const id = h("input", { inputmode: "numeric", pattern: "\\s*\\d+\\s*", required: true });
  const submit = (event) => {
    event.preventDefault();
    go(href(lake.name, "job", id.value.trim()));
  };
  return h(
    "form",
    { submit },
    note(
      `You may not list these jobs. ${lack} You may open a load that you started, or a job of a table of which you are an admin.`,
    ),
    h("div", { class: "controls" }, field("Job number", id), h("button", {}, "Open")),
  );
}

export async function maintenanceView(lake, route) {
  const table = route.name === null ? null : await findTable(lake, route);
  const lack = lacks(lake, "admin", table);
  const follow = () =>
    live(lake, {
      fetch: () => lake.get("jobs", { table: table?.table, limit: PAGE, page_token: route.query.page }),
      draw: (page) => jobList(lake, route, page),
      isBusy: ({ jobs }) => jobs.some(isActive),
    });
  return [
    table ? tableHeading(lake, route, table) : h("h1", {}, "Maintenance"),
    card("Start a job", lake.isReadOnly ? empty("This lake is served read-only.") : jobForm(lake, table)),
    card("Jobs", lack ? jobFinder(lake, lack) : deferred(follow)),
  ];
}
