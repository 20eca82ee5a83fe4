// The pieces that several views are made of.
import { h, show } from "./dom.js";
import { count } from "./format.js";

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

/** Shows that `make` is at work, and then its content or its error. A later call for the same element wins. */
export async function load(element, make) {
  const waiting = h("p", { class: "loading", role: "status" }, "Loading…");
  // The button that asked for this is about to go.
  if (element.contains(document.activeElement)) Object.assign(element, { tabIndex: -1 }).focus({ preventScroll: true });
  show(element, waiting);
  let content;
  try {
    content = await make();
  } catch (error) {
    content = error.name === "AbortError" ? null : failure(error, () => load(element, make));
  }
  if (waiting.parentNode === element) show(element, content);
}

/** Returns a function that does one piece of work at a time, and shows in `element` why it failed. */
export function attempter(element) {
  let isBusy = false;
  return async (work) => {
    if (isBusy) return;
    isBusy = true;
    show(element);
    await work().catch((error) => show(element, failure(error)));
    isBusy = false;
  };
}

export function deferred(make) {
  const element = h("div");
  load(element, make);
  return element;
}

export const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), content);

/** A heading that begins with # is for numbers. Each row is a list of cells' contents. */
export function grid(label, headings, rows) {
  const cells = (tag, contents) =>
    contents.map((content, i) =>
      h(tag, { class: headings[i].startsWith("#") && "number", scope: tag === "th" && "col" }, content),
    );
  const table = h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        cells(
          "th",
          headings.map((heading) => heading.replace(/^#/, "")),
        ),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", {}, cells("td", row))),
    ),
  );
  return h("div", { class: "scroll", role: "region", "aria-label": label, tabindex: 0 }, table);
}

/** A grid that makes its rows a hundred at a time. */
export function longGrid(label, headings, items, toRow) {
  const STEP = 100;
  const holder = h("div");
  let shown = STEP;
  const more = button("", () => {
    shown += STEP;
    draw();
    if (more.hidden) holder.firstChild.focus();
  });
  function draw() {
    show(holder, grid(label, headings, items.slice(0, shown).map(toRow)));
    more.textContent = `Show more (${count(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
  }
  draw();
  return [holder, more];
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

/** Asks before `act`, which gets the form's values. The dialog stays open until that ends, and if it fails. */
export function ask({ title, content, verb, isDangerous = false, act }) {
  const outcome = h("div");
  const cancel = button("Cancel", () => dialog.close(), { autofocus: isDangerous });
  let isBusy = false;
  async function submit(event) {
    event.preventDefault();
    if (isBusy) return;
    isBusy = cancel.disabled = true;
    show(outcome, h("p", { class: "loading", role: "status" }, "Working…"));
    try {
      await act(Object.fromEntries(new FormData(event.target)));
      isBusy = false;
      dialog.close();
    } catch (error) {
      show(outcome, failure(error));
    }
    isBusy = cancel.disabled = false;
  }
  const dialog = h(
    "dialog",
    { "aria-label": title, close: () => (isBusy && dialog.isConnected ? dialog.showModal() : dialog.remove()) },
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
