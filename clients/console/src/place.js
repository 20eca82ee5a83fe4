// Where the user was on each page of the browser's history: the scroll, the focus, and the state of its lists.
import { currentPage } from "./route.js";

const CONTROLS = 'a, button, input, select, textarea, summary, [tabindex="0"]';
const GESTURES = ["keydown", "pointerdown", "wheel"];

const main = document.querySelector("main");
const places = new Map();
let place = { lists: new Map() };
let isSettled = false;

const controls = () => [...main.querySelectorAll(CONTROLS)].filter((control) => control.checkVisibility());
const regions = () => [...main.querySelectorAll(".scroll")];
const nameOf = (control) => control.tagName + (control.ariaLabel ?? (control.labels?.[0] ?? control).textContent);
const named = (name) => controls().filter((control) => nameOf(control) === name);

/** An object that a list may change, and gets again when the user comes back to it. */
export function listState(label, initial) {
  if (!place.lists.has(label)) place.lists.set(label, initial);
  return place.lists.get(label);
}

/** Call it before the page is taken off the screen. */
export function leavePlace() {
  if (!isSettled) return;
  isSettled = false;
  place.top = scrollY;
  place.regions = new Map(regions().map((region) => [region.ariaLabel, [region.scrollLeft, region.scrollTop]]));
}

/** Finds the place of the address. Turning to another page of the same list, as with "Older", inherits it. */
export function enterPlace() {
  leavePlace();
  if (!history.state) history.replaceState(crypto.getRandomValues(new Uint32Array(2)).join(), "");
  const page = currentPage();
  const isTurn = page === place.page && main.contains(document.activeElement);
  const inherited = isTurn && { top: place.top, focus: place.focus };
  place = places.get(history.state) ?? { page, lists: new Map(), ...inherited };
  places.set(history.state, place);
  // The page is about to be empty, and must stay tall enough for its scroll.
  main.style.minHeight = place.top ? `${place.top + innerHeight}px` : "";
  main.classList.toggle("held", place.top > 0);
  scrollTo(0, place.top ?? 0);
}

function release() {
  main.style.minHeight = "";
  main.classList.remove("held");
}

/** If the control has gone, its neighbour takes the focus. */
function refocus({ name, twin, index }) {
  const [twins, all] = [named(name), controls()];
  (twins[twin] ?? twins[0] ?? all[index] ?? all.at(-1))?.focus({ preventScroll: true });
}

/** Puts the user back once every part of the page has loaded, unless they have moved on by then. */
export function restorePlace(visit) {
  const waiting = new AbortController();
  const signal = AbortSignal.any([visit, waiting.signal]);
  const observer = new MutationObserver(restore);
  function settle() {
    waiting.abort();
    release();
    isSettled = true;
  }
  function restore() {
    if (main.querySelector(".loading")) return;
    settle();
    for (const region of regions()) region.scrollTo(...(place.regions?.get(region.ariaLabel) ?? [0, 0]));
    scrollTo(0, place.top ?? 0);
    if (!place.focus || document.activeElement !== main) return;
    refocus(place.focus);
    if (!place.regions) document.activeElement.scrollIntoView({ block: "nearest" });
  }
  observer.observe(main, { childList: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
  for (const gesture of GESTURES) addEventListener(gesture, settle, { signal, passive: true });
  restore();
}

/** For what is shown in place of the page, which is to be found as it was. */
export function suspendPlace() {
  leavePlace();
  release();
}

history.scrollRestoration = "manual";
main.addEventListener("focusin", ({ target }) => {
  if (!isSettled || !target.matches(CONTROLS) || target.closest("dialog")) return;
  const name = nameOf(target);
  place.focus = { name, twin: named(name).indexOf(target), index: controls().indexOf(target) };
});
