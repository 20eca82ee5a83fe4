// What the list of jobs and a job's own page share.
import { h, show } from "./dom.js";
import { count, plural } from "./format.js";
import { lacks } from "./rights.js";
import { go, href } from "./route.js";
import { ask, badge, failure, inBackground } from "./widgets.js";

const BUSY_POLL_MS = 500;
const IDLE_POLL_MS = 3000;
const TONES = { done: "good", failed: "bad", running: "warning" };
const CONSEQUENCES = {
  expire: "Expired snapshots can never be read or restored again.",
  cleanup: "The files are removed from storage for good.",
  orphans: "Every old Parquet file there that the catalog does not know is removed for good.",
};
const TROUBLES = [
  ["finding_count", "finding", "bad"],
  ["failure_count", "failure", "bad"],
  ["bad_row_count", "bad row", "warning"],
  ["skipped_count", "skipped item", "warning"],
];

/** These jobs take an age, and are for the lake's admins even on one table. */
export const destroys = (type) => Object.hasOwn(CONSEQUENCES, type);
export const lacksForJob = (lake, type, table) => lacks(lake, "admin", destroys(type) ? undefined : table);

export const isActive = (job) => job.state === "queued" || job.state === "running";
export const jobKind = (job) => [job.type, " ", job.dry_run && badge("dry run"), job.purge && badge("purge")];

/** Only a job with nothing to report is green. */
export function jobState(job) {
  const counts = job.result ?? job.counts ?? {};
  const troubles = TROUBLES.filter(([member]) => counts[member] > 0);
  const state = isActive(job) && job.cancel_requested ? "cancelling" : job.state;
  return [
    state === "done" && counts.finding_count > 0
      ? badge("damage found", "bad damage")
      : badge(state, state === "done" && troubles.length > 0 ? "" : TONES[job.state]),
    troubles.map(([member, noun, tone]) => badge(plural(counts[member], noun), tone)),
  ];
}

/** The name of a job's table leads to it only while the table exists, since another may have taken the name. */
export function jobScope(lake, job) {
  if (job.table_dropped) return [job.table ?? `table ${job.table_id}`, " ", badge("dropped since")];
  if (job.table_id === undefined)
    return job.type === "load" ? [job.table, " ", badge("new table")] : h("span", { class: "muted" }, "the whole lake");
  return [
    h("a", { href: href(lake.name, "table", job.table) }, job.table),
    job.former_table && h("span", { class: "muted" }, ` (then ${job.former_table})`),
  ];
}

export function jobProgress(job) {
  if (job.state !== "running") return null;
  const { phase, done, total } = job.progress ?? {};
  return [
    h("progress", { "aria-label": `Progress of job ${job.id}`, value: total ? done : null, max: total || null }),
    phase && ` ${phase}: ${count(done)}${total ? ` of ${count(total)}` : ""}`,
  ];
}

/** Queues a job on that very table, or without one on the lake, and opens its page. One that destroys is confirmed. */
export async function startJob(lake, table, request) {
  const act = async () => {
    const { id } = await lake.send("POST", "jobs", { ...request, table_id: table?.id });
    if (!lake.signal.aborted) go(href(lake.name, "job", String(id)));
  };
  if (request.dry_run || !destroys(request.type)) return act();
  const age = request.older_than
    ? `This covers what is older than ${request.older_than}.`
    : request.type === "expire"
      ? "The lake’s option expire_older_than gives the age."
      : "The age is the lake’s option delete_older_than, or else two days.";
  return ask({
    title: `Run ${request.type} on ${table?.table ?? "the whole lake"}?`,
    content: h("p", {}, `${CONSEQUENCES[request.type]} ${age}`),
    verb: "Run",
    isDangerous: true,
    act,
  });
}

/**
 * Content that follows the server until the view is left, or `isFinal`. It is drawn anew only when the data changes, and
 * then keeps the focus where it was.
 */
export async function live(lake, { fetch, draw, isBusy, isFinal = () => false }) {
  const [content, problem] = [h("div"), h("div")];
  let data, drawn;
  async function update() {
    data = await fetch();
    show(problem);
    if (JSON.stringify(data) === drawn) return;
    drawn = JSON.stringify(data);
    const focused = content.contains(document.activeElement) && document.activeElement;
    const twin = (element) =>
      element.tagName === focused.tagName &&
      (element.ariaLabel ?? element.textContent) === (focused.ariaLabel ?? focused.textContent);
    show(content, draw(data));
    if (focused) [...content.querySelectorAll("a, button, [tabindex]")].find(twin)?.focus({ preventScroll: true });
  }
  async function follow() {
    while (!isFinal(data)) {
      await new Promise((resume) => setTimeout(resume, isBusy(data) ? BUSY_POLL_MS : IDLE_POLL_MS));
      if (lake.signal.aborted) return;
      if (document.hidden) continue;
      await inBackground(problem, update).catch((error) => problem.hasChildNodes() || show(problem, failure(error)));
    }
  }
  await update();
  follow();
  return [problem, content];
}
