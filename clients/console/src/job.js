// One job: its progress while it runs, and then its result.
import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { capital, count, time, words } from "./format.js";
import { isActive, jobKind, jobProgress, jobState, live, startJob } from "./jobs.js";
import { href } from "./route.js";
import { attempter, badge, button, card, empty, failure, figures, longGrid, note } from "./widgets.js";

const LISTS = [
  [
    "findings",
    "Findings",
    ["Kind", "Table", "What is wrong", "What to do"],
    (finding) => [
      badge(words(finding.kind), "bad"),
      finding.table,
      [finding.message, finding.path && h("div", { class: "muted" }, finding.path)],
      finding.advice,
    ],
  ],
  ["failures", "Failures", ["Table", "Reason"], ({ table, reason }) => [table, reason]],
  ["skipped", "Skipped", ["Table", "Reason"], ({ table, reason }) => [table, reason]],
  ["files", "Files", ["Path"], ({ path }) => [path]],
];

function outcome({ result, type, state, dry_run: isDry }) {
  if (!result) return null;
  const numbers = Object.entries(result).filter(([, value]) => typeof value === "number");
  return [
    isDry && note("Nothing was changed. These are the counts that a real run would begin with."),
    figures(
      numbers.map(([name, value]) => [
        capital(
          words(name)
            .replace(/^skipped count$/, "skipped")
            .replace(/ count$/, "s"),
        ),
        count(value),
      ]),
    ),
    type === "check" &&
      state === "done" &&
      result.finding_count === 0 &&
      card("Findings", empty("The check found no damage.")),
    LISTS.filter(([member]) => result[member]?.length > 0).map(([member, title, headings, toRow]) =>
      card(title, longGrid(title, headings, result[member], toRow)),
    ),
  ];
}

function draw(lake, job, attempt) {
  const cancel = () => attempt(() => lake.send("DELETE", `jobs/${job.id}`));
  const { type, table, older_than: age, purge, max_removals: most } = job;
  const runForReal = () =>
    attempt(() =>
      startJob(lake, {
        type,
        table: table ?? undefined,
        older_than: age ?? undefined,
        purge: purge || undefined,
        max_removals: most,
      }),
    );
  const facts = [
    ["Type", jobKind(job)],
    ["Covers", table ? h("a", { href: href(lake.name, "table", table) }, table) : "the whole lake"],
    ["Older than", time(age)],
    ["Queued", time(job.created_at)],
    ["Finished", time(job.finished_at)],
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
      isActive(job) && !job.cancel_requested && button("Cancel the job", cancel),
      !lake.isReadOnly && job.dry_run && job.state === "done" && button("Run it for real", runForReal),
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
