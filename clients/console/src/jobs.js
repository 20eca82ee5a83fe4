// What the list of jobs and a job's own page share.
import { h, show } from "./dom.js";
import { count } from "./format.js";
import { go, href } from "./route.js";
import { ask, badge, failure } from "./widgets.js";

const BUSY_POLL_MS = 500;
const IDLE_POLL_MS = 3000;
const TONES = { done: "good", failed: "bad", running: "warning" };
const CONSEQUENCES = {
  expire: "Expired snapshots can never be read or restored again.",
  cleanup: "The files are removed from storage for good.",
  orphans: "Every old Parquet file there that the catalog does not know is removed for good.",
};

export const isActive = (job) => job.state === "queued" || job.state === "running";
export const jobState = (job) =>
  badge(isActive(job) && job.cancel_requested ? "cancelling" : job.state, TONES[job.state]);
export const jobKind = (job) => [job.type, " ", job.dry_run && badge("dry run"), job.purge && badge("purge")];

export function jobProgress(job) {
  if (job.state !== "running") return null;
  const { phase, done, total } = job.progress ?? {};
  return [
    h("progress", { "aria-label": `Progress of job ${job.id}`, value: total ? done : null, max: total || null }),
    phase && ` ${phase}: ${count(done)}${total ? ` of ${count(total)}` : ""}`,
  ];
}

/** Queues a job and opens its page. One that destroys something is confirmed first. */
export async function startJob(lake, request) {
  const act = async () => {
    const { id } = await lake.send("POST", "jobs", request);
    if (!lake.signal.aborted) go(href(lake.name, "job", String(id)));
  };
  if (request.dry_run || !Object.hasOwn(CONSEQUENCES, request.type)) return act();
  const age = request.older_than
    ? `This covers what is older than ${request.older_than}.`
    : request.type === "expire"
      ? "The lake’s option expire_older_than gives the age."
      : "The age is the lake’s option delete_older_than, or else two days.";
  return ask({
    title: `Run ${request.type} on ${request.table ?? "the whole lake"}?`,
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
      if (!document.hidden) await update().catch((error) => problem.hasChildNodes() || show(problem, failure(error)));
    }
  }
  await update();
  follow();
  return [problem, content];
}
