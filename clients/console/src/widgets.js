// The pieces that several views are made of.
import { stopper } from "./api.js";
import { h, show } from "./dom.js";
import { amount, count } from "./format.js";
import { listState } from "./place.js";
import { collator, fold, search } from "./search.js";

const PATIENCE_MS = 3000;
const ROWS_AT_A_TIME = 100;
const ROWS_AT_A_GLANCE = 20;
const COLUMNS_ON_A_PHONE = 4;

export const empty = (...text) => h("p", { class: "empty" }, text);
export const note = (...text) => h("p", { class: "note" }, text);
export const badge = (text, tone = "") => [h("span", { class: `badge ${tone}` }, text), " "];
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);
export const button = (text, click, attributes = {}) => h("button", { type: "button", click, ...attributes }, text);

export function failure(error, retry) {
  return h(
    "div",
    { class: "error", role: "alert" },
    h("p", {}, error.message),
    error.hint && note(error.hint),
    retry && button("Try again", retry),
  );
}

/** Says that the requests which follow are under way, and offers to stop waiting for them. */
function stoppable(text, stop = stopper(true)) {
  return h("p", { class: "loading" }, h("span", { role: "status" }, text), button("Stop waiting", stop));
}

/** For reads that go on unseen: if `work` takes long, `element` says so and offers to stop waiting. */
export function inBackground(element, work) {
  const line = h("p", { class: "loading" }, "Tarn has not answered yet.", button("Stop waiting", stopper(false)));
  const timer = setTimeout(() => element.append(line), PATIENCE_MS);
  return work().finally(() => {
    clearTimeout(timer);
    line.remove();
  });
}

/** Shows `content` in place of what the element has, and keeps the focus from falling out of it. */
function replace(element, content) {
  if (element.contains(document.activeElement)) Object.assign(element, { tabIndex: -1 }).focus({ preventScroll: true });
  show(element, content);
}

/** Shows that `make` is at work, and then its content or its error. A later call for the same element wins. */
export async function load(element, make) {
  const waiting = stoppable("Loading…", stopper(false));
  replace(element, waiting);
  let content;
  try {
    content = await make();
  } catch (error) {
    content = error.name === "AbortError" ? null : failure(error, () => load(element, make));
  }
  if (waiting.parentNode === element) replace(element, content);
}

/** Returns a function that does one piece of work at a time, and shows in `element` why it failed. */
export function attempter(element) {
  let isBusy = false;
  return async (work) => {
    if (isBusy) return;
    isBusy = true;
    show(element, stoppable("Working…"));
    replace(element, await work().then(() => null, failure));
    isBusy = false;
  };
}

export function deferred(make) {
  const element = h("div");
  load(element, make);
  return element;
}

export const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), content);

/** A heading is `{ text, isNumber }`, or a text that begins with # if it is for numbers. */
const toColumn = (heading) =>
  typeof heading === "string" ? { text: heading.replace(/^#/, ""), isNumber: heading.startsWith("#") } : heading;

function gridRow(columns, contents, { main = 0, scrolls }) {
  const cell = (content, i) =>
    h(
      "td",
      { class: columns[i].isNumber && "number", "data-label": !scrolls && columns[i].text, "data-main": i === main },
      content,
    );
  return h("tr", {}, contents.map(cell));
}

/**
 * Each row is a list of cells' contents. On a phone, a wide grid stacks each row's cells below that of the column `main`,
 * unless it `scrolls`. A narrower one of long texts does so if it `stacks`.
 */
export function grid(label, headings, rows, options = {}) {
  const columns = headings.map(toColumn);
  const isWide = columns.length > COLUMNS_ON_A_PHONE || headings.includes("Actions");
  const stacks = options.stacks ?? (isWide && !options.scrolls);
  const head = columns.map(({ text, isNumber }) => h("th", { class: isNumber && "number", scope: "col" }, text));
  const body = rows.map((row) => gridRow(columns, row, options));
  const table = h(
    "table",
    { class: stacks ? "stacks" : !options.scrolls && "wraps" },
    h("thead", {}, h("tr", {}, head)),
    h("tbody", {}, body),
  );
  return h("div", { class: "scroll", role: "region", "aria-label": label, tabindex: 0 }, table);
}

/** Numbers and sizes by their amount, and then texts. A `data` element gives the value of a cell that is neither. */
function sorted(entries, valueOf, isDescending) {
  const keys = entries.map((entry) => {
    const cell = valueOf(entry);
    const text = cell.querySelector("data")?.value ?? cell.textContent.trim();
    return { entry, text, number: amount(text) };
  });
  const compare = (a, b) =>
    isNaN(a.number) - isNaN(b.number) || a.number - b.number || collator.compare(a.text, b.text);
  return keys.sort(isDescending ? (a, b) => compare(b, a) : compare).map(({ entry }) => entry);
}

/** A grid that makes its rows a hundred at a time. A long one can be searched and sorted by what its cells say. */
export function longGrid(label, headings, items, toRow, options = {}) {
  if (items.length <= ROWS_AT_A_GLANCE) return grid(label, headings, items.map(toRow), options);
  const columns = headings.map(toColumn);
  const state = listState(label, { typed: "", column: null, isDescending: false, shown: ROWS_AT_A_TIME });
  const entries = items.map((item, index) => ({ item, index }));
  const rowOf = (entry) => (entry.row ??= gridRow(columns, toRow(entry.item, entry.index), options));
  const isSearched = (_, i) => i === (options.main ?? 0) || !(columns[i].isNumber || headings[i] === "Actions");
  const namesOf = (entry) =>
    (entry.names ??= [...rowOf(entry).cells].filter(isSearched).map((cell) => fold(cell.textContent)));

  const region = grid(label, headings, [], options);
  const heads = [...region.querySelectorAll("th")];
  const found = h("span", { "aria-live": "polite" });
  const change = (changes) => {
    Object.assign(state, { shown: ROWS_AT_A_TIME }, changes);
    region.scrollTop = 0;
    draw();
  };
  const input = h("input", { type: "search", value: state.typed, input: () => change({ typed: input.value }) });
  const more = button("", () => {
    state.shown += ROWS_AT_A_TIME;
    draw();
    if (more.hidden) region.focus({ preventScroll: true });
  });
  columns.forEach(({ text, isNumber }, column) => {
    const sort = () => change({ column, isDescending: state.column === column ? !state.isDescending : isNumber });
    if (text && text !== "Actions") show(heads[column], button(text, sort, { "aria-label": `Sort by ${text}` }));
  });
  function draw() {
    const { typed, column, isDescending, shown } = state;
    const matches = search(entries, typed, namesOf);
    const ordered = column === null ? matches : sorted(matches, (entry) => rowOf(entry).cells[column], isDescending);
    show(region.querySelector("tbody"), ordered.slice(0, shown).map(rowOf));
    heads.forEach((head, i) => (head.ariaSort = i !== column ? null : isDescending ? "descending" : "ascending"));
    found.textContent = `${typed ? `${count(matches.length)} of ` : ""}${count(items.length)} in all`;
    more.textContent = `Show more (${count(matches.length - shown)} left)`;
    more.hidden = shown >= matches.length;
  }
  draw();
  return [
    h("div", { class: "controls" }, field(`Search the ${label.toLowerCase()}`, input)),
    region,
    h("div", { class: "actions" }, found, more),
  ];
}

export function figures(entries) {
  return h(
    "dl",
    { class: "figures" },
    entries.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** `share` runs from 0 to 1. */
export function bar(share, tone = "") {
  const filled = h("span", { class: tone });
  filled.style.width = share > 0 ? `max(2px, ${100 * share}%)` : "0";
  return h("span", { class: "bar", "aria-hidden": "true" }, filled);
}

export function code(label, text) {
  const block = h("pre", { tabindex: 0, role: "region", "aria-label": label }, text);
  const copy = button(
    "Copy",
    async () => {
      getSelection().selectAllChildren(block);
      // Only a secure origin has a clipboard. Elsewhere the text is left selected.
      const copied = await navigator.clipboard?.writeText(text).then(
        () => true,
        () => false,
      );
      copy.textContent = copied ? "Copied" : "Selected";
    },
    { "aria-live": "polite" },
  );
  return h("div", { class: "code" }, block, copy);
}

/**
 * Asks before `act`, which gets the form's values. The dialog stays open until that ends, and if it fails. Meanwhile
 * Cancel only stops the waiting, so that the user reads what may have come of it.
 */
export function ask({ title, content, verb, isDangerous = false, act }) {
  const outcome = h("div");
  const cancel = button("Cancel", () => (stop ? stop() : dialog.close()), { autofocus: isDangerous });
  let stop = null;
  async function submit(event) {
    event.preventDefault();
    if (stop) return;
    stop = stopper(true);
    show(outcome, stoppable("Working…", stop));
    try {
      await act(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      replace(outcome, failure(error));
    }
    stop = null;
  }
  const dialog = h(
    "dialog",
    { "aria-label": title, close: () => (stop && dialog.isConnected ? dialog.showModal() : dialog.remove()) },
    h(
      "form",
      { submit },
      h("h2", {}, title),
      content,
      outcome,
      h("div", { class: "actions" }, cancel, h("button", { class: isDangerous ? "danger" : "primary" }, verb)),
    ),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
}
