// Opens the view that the URL names, below a bar with the lake and the caller.
import { accessView } from "./access.js";
import { Lake, request, setToken, token } from "./api.js";
import { consumersView } from "./consumers.js";
import { h, show } from "./dom.js";
import { explorerView } from "./explorer.js";
import { historyView } from "./history.js";
import { jobView } from "./job.js";
import { maintenanceView } from "./maintenance.js";
import { overviewView } from "./overview.js";
import { enterPlace, restorePlace, suspendPlace } from "./place.js";
import { currentRoute, href, refresh } from "./route.js";
import { rowsView } from "./rows.js";
import { tablesView } from "./tables.js";
import { tagsView } from "./tags.js";
import { uploadView } from "./upload.js";
import { viewsView, viewView } from "./views.js";
import { button, empty, failure, field, load, note } from "./widgets.js";

// Each takes a Lake and a route, and gives content that begins with a heading.
const VIEWS = new Map([
  ["tables", tablesView],
  ["table", overviewView],
  ["rows", rowsView],
  ["load", uploadView],
  ["views", viewsView],
  ["view", viewView],
  ["history", historyView],
  ["tags", tagsView],
  ["consumers", consumersView],
  ["plan", explorerView],
  ["jobs", maintenanceView],
  ["job", jobView],
  ["access", accessView],
]);

const SECTIONS = [
  ["tables", "Tables"],
  ["views", "Views"],
  ["history", "History"],
  ["tags", "Tags"],
  ["consumers", "Consumers"],
  ["jobs", "Maintenance"],
  ["access", "Access"],
];
// Any other view that names something is about a table.
const SECTION_OF = new Map([
  ["load", "tables"],
  ["view", "views"],
  ["job", "jobs"],
]);

const main = document.querySelector("main");
const bar = document.querySelector("#bar");
let visit = new AbortController();
// The lake of the page on show, unless its grants are being checked.
let watched = null;

function endVisit() {
  visit.abort();
  visit = new AbortController();
  watched = null;
}

/** Takes everything of the page away. Its address stays, so signing in returns to it. */
function signIn(error) {
  if (main.querySelector(".sign-in")) return;
  const submit = (event) => {
    event.preventDefault();
    setToken(event.target.elements.token.value.trim().replace(/^Bearer\s+/i, ""));
  };
  const secret = h("input", {
    name: "token",
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "[ -~]+",
    title: "A token is ASCII text.",
  });
  const form = h(
    "form",
    { class: "card sign-in", submit },
    h("h1", {}, "Sign in"),
    token() && failure(error),
    field("API token or JWT", secret),
    note("It stays in this tab until you close it or sign out."),
    h("button", { class: "primary" }, "Sign in"),
  );
  endVisit();
  suspendPlace();
  show(bar);
  show(main, form);
  document.title = "Sign in · Tarn";
  secret.focus();
}

function drawBar(lakes, name, route, caller) {
  const section = SECTION_OF.get(route.view) ?? (route.name === null ? route.view : "tables");
  const link = (text, target, isCurrent) => h("a", { href: target, "aria-current": isCurrent && "true" }, text);
  const others = lakes.map((lake) => link(lake.name, href(lake.name, "tables"), lake.name === name));
  show(
    bar,
    h(
      "nav",
      { "aria-label": "Main" },
      SECTIONS.map(([view, text]) => link(text, href(name, view), view === section)),
      link("Manual", "manual.html"),
    ),
    h("nav", { class: "lakes", "aria-label": "Lakes" }, h("span", {}, "Lake"), others),
    caller && h("span", { class: "caller" }, caller),
    token() && button("Sign out", () => setToken(null)),
  );
}

async function openView(signal) {
  const route = currentRoute();
  const { lakes } = await request("GET", "/v1/lakes", { signal });
  const name = route.lake ?? (lakes.find((lake) => lake.name === "default") ?? lakes[0])?.name;
  if (name === undefined) {
    show(bar, token() && button("Sign out", () => setToken(null)));
    return [h("h1", {}, "No lakes"), empty("This token has no grant in any lake.")];
  }
  const lake = new Lake(name, signal);
  drawBar(lakes, name, route, null);
  await lake.open();
  watched = lake;
  drawBar(lakes, name, route, lake.caller.caller);
  const view = VIEWS.get(route.view);
  if (!view)
    return [h("h1", {}, "No such page"), empty("Go to the ", h("a", { href: href(name, "tables") }, "tables"), ".")];
  return view(lake, route);
}

async function navigate(event, notice) {
  endVisit();
  enterPlace();
  const { signal } = visit;
  const cannotShow = (error) => [h("h1", {}, "This page cannot be shown"), failure(error, refresh)];
  await load(main, async () => [notice, await openView(signal).catch(cannotShow)]);
  if (signal.aborted) return;
  document.title = `${main.querySelector("h1").textContent} · Tarn`;
  if (event) (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
  restorePlace(signal);
}

/** Draws the page anew if the caller's grants have changed, since it may show what is no longer theirs to see. */
async function checkGrants(event) {
  const lake = watched;
  if (!lake || !token()) return;
  watched = null;
  const isStale = await lake.hasOtherGrants().catch(() => false);
  if (lake.signal.aborted) return;
  watched = lake;
  if (!isStale) return;
  navigate(event, [
    h("p", { class: "banner" }, "Your grants have changed, so the page was loaded again."),
    event.detail?.isWrite && failure(event.detail),
  ]);
}

document.querySelector("#skip").addEventListener("click", () => main.focus());
document.addEventListener("visibilitychange", (event) => document.hidden || checkGrants(event));
addEventListener("refused", (event) => (event.detail.status === 401 ? signIn(event.detail) : checkGrants(event)));
addEventListener("hashchange", navigate);
navigate();
