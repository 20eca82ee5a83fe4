// Loading a file of the user's into a new table, or into one that exists.
import { ApiError, serverUrl, unless } from "./api.js";
import { h, show } from "./dom.js";
import { bytes, capital, plural } from "./format.js";
import { tell } from "./forms.js";
import { manualLink } from "./manual.js";
import { formatOf, readingOptions } from "./reading.js";
import { actionButton, isOnTable, lacks, lacksSchema } from "./rights.js";
import { go, href, queryText } from "./route.js";
import { findTable, tableHeading } from "./table.js";
import { postFile } from "./transfer.js";
import { cell } from "./values.js";
import { button, card, empty, failure, field, longGrid, note } from "./widgets.js";

const SAFE_TO_REPEAT = "It is safe to press Load again: the file lands only once.";

/** What each load did, by the address of its table's rows, until that view has shown it. */
const reports = new Map();

export function takeLoadReport(lake, name) {
  const address = href(lake.name, "rows", name);
  const report = reports.get(address);
  reports.delete(address);
  return report;
}

function loadReport(file, reply) {
  const { row_count: rows, bad_row_count: bad, snapshot, isReplay } = reply;
  const toRow = (row) => [String(row.line), row.column, row.message, row.row != null && cell(row.row)];
  return card(
    `Loaded ${plural(rows, "row")} from ${file.name}`,
    note(isReplay ? "An earlier attempt had landed, so nothing was added twice. " : "", `Snapshot ${snapshot.id}.`),
    reply.remarks?.map((remark) => h("p", { class: "banner" }, capital(remark))),
    bad > 0 && [
      h("p", { class: "banner", role: "alert" }, `Left out ${plural(bad, "bad row")}. This list is shown only once.`),
      longGrid("Bad rows", ["#Line", "Column", "Problem", "Row"], reply.bad_rows, toRow, { stacks: true }),
    ],
  );
}

/** What goes before a new table's name, so that a caller who may create tables may create that one. */
export function creationPrefix(lake) {
  if (!lacks(lake, "write")) return "";
  return `${lake.caller.grants.find((grant) => grant.level !== "read" && !isOnTable(grant) && !grant.dropped).schema}.`;
}

/** Null, or why the caller cannot load into the table, or without one into a new table. */
export function whyNotLoad(lake, table) {
  if (lake.isReadOnly) return "This server has the lake read-only, so nothing can be loaded through it.";
  if (table) return lacks(lake, "write", table);
  return lacksSchema(lake) && "Making a table needs a grant of write on a schema or the lake.";
}

export const loadButton = (lake, table) =>
  !lake.isReadOnly &&
  actionButton("Load a file…", whyNotLoad(lake, table), () => go(href(lake.name, "load", table.table)));

/**
 * Sends a file. Its idempotency key stays in this tab until the file is known to have landed, so no second press,
 * changed option or reload of the page can add its rows twice.
 */
async function send(lake, name, file, query, options) {
  const path = `tables/${encodeURIComponent(name)}`;
  const slot = JSON.stringify([serverUrl, lake.root, file.name, file.size, file.lastModified]);
  const earlier = JSON.parse(sessionStorage.getItem(slot));
  // The table that an earlier attempt may have made is not in the way.
  if (query.create && earlier?.name !== name) {
    const taken = await unless(["table_not_found"], lake.get(path), null);
    const hint = "Choose another name, or open that table and load the file there.";
    if (taken) throw new ApiError({ message: `There is already a table ${taken.table}.`, hint });
  }
  const key = earlier?.key ?? `console-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
  sessionStorage.setItem(slot, JSON.stringify({ key, name }));
  try {
    const reply = await postFile(`${lake.root}/${path}/rows${queryText(query)}`, file, key, options);
    sessionStorage.removeItem(slot);
    return loadReport(file, reply);
  } catch (error) {
    if (error.name === "AbortError") {
      const hint = `Nothing is loaded, unless Tarn already had the whole file. ${SAFE_TO_REPEAT}`;
      throw new ApiError({ message: "Cancelled.", hint });
    }
    if (error.code === "no_reply" || error.code === "commit_unknown") {
      error.hint = `The file may have landed. ${SAFE_TO_REPEAT} If it has been edited since you chose it, choose it again.`;
    }
    // A first attempt that Tarn refused has made no table, so one of that name is another's.
    if (!earlier && error.code !== "no_reply" && error.status < 500) sessionStorage.removeItem(slot);
    if (error.code === "idempotency_key_reused") {
      sessionStorage.removeItem(slot);
      error.message = "An earlier attempt with this file has landed, with the table and options that it had then.";
      error.hint = "Nothing was added now. Pressing Load again would add the rows a second time.";
    }
    throw error;
  }
}

/** The display of one upload, and the `options` by which `postFile` drives it. */
function progressLine(file) {
  const stop = new AbortController();
  const meter = h("progress", { max: file.size, value: 0, "aria-label": "Upload" });
  const text = h("span", {}, "Sending…");
  function progress(sent) {
    meter.value = sent;
    if (sent === file.size) meter.removeAttribute("value");
    text.textContent = sent < file.size ? `Sent ${bytes(sent)} of ${bytes(file.size)}` : "Tarn is reading the file…";
  }
  const cancel = button("Cancel", () => stop.abort());
  return {
    line: h("div", { class: "actions upload" }, meter, text, cancel),
    options: { signal: stop.signal, progress },
  };
}

/** Without a table, it makes one. */
export function uploadForm(lake, table) {
  const suggest = () => {
    const stem = chooser.files[0]?.name.replace(/(\.\w+)?(\.gz)?$/i, "") ?? "";
    // A name that the user has typed stays.
    name.defaultValue = creationPrefix(lake) + stem.replace(/[^\p{L}\p{N}]+/gu, "_").replace(/^(?=\d)/, "t_");
  };
  const chooser = h("input", { type: "file", required: true, change: !table && suggest });
  const name = h("input", { required: true, placeholder: "orders, or sales.orders", spellcheck: "false" });
  const needsMessage = lake.info.options.require_commit_message === "true";
  const reading = readingOptions();
  const outcome = h("div");
  const start = h("button", { class: "primary" }, "Load");

  async function submit(event) {
    event.preventDefault();
    if (start.ariaDisabled) return;
    const [file] = chooser.files;
    const target = table?.table ?? name.value.trim();
    const query = { ...Object.fromEntries(new FormData(form)), create: table ? null : true };
    query.format ||= formatOf(file.name);
    const { line, options } = progressLine(file);
    const rows = href(lake.name, "rows", target);
    const guard = (leaving) => leaving.preventDefault();
    start.ariaDisabled = true;
    show(outcome, line);
    addEventListener("beforeunload", guard);
    try {
      reports.set(rows, await send(lake, target, file, query, options));
      // An upload goes on when its view is left, and its end must still be seen.
      if (form.isConnected) go(rows);
      else tell(file.name, h("a", { href: rows }, "It has been loaded. See the rows."));
    } catch (error) {
      if (!form.isConnected) return tell(file.name, failure(error));
      show(outcome, failure(error));
      start.focus();
      reading.offer(error);
    } finally {
      start.ariaDisabled = null;
      removeEventListener("beforeunload", guard);
    }
  }
  const form = h(
    "form",
    { submit, autocomplete: "off" },
    note(
      "CSV, JSON, NDJSON, Arrow or Parquet, gzipped or not. It lands whole or not at all, by ",
      manualLink("these rules", "users/loading#columns"),
      ".",
    ),
    h(
      "div",
      { class: "controls fill" },
      field("File", chooser),
      !table && field("Table name", name),
      field(needsMessage ? "Message" : "Message (optional)", h("input", { name: "message", required: needsMessage })),
    ),
    outcome,
    reading.fields,
    h("div", { class: "actions" }, reading.all, start),
  );
  return form;
}

export async function uploadView(lake, route) {
  const table = route.name === null ? undefined : await findTable(lake, { name: route.name, query: {} });
  const obstacle = whyNotLoad(lake, table);
  return [
    table ? tableHeading(lake, route, table) : h("h1", {}, "Load a file"),
    obstacle
      ? empty(obstacle)
      : card(table ? "Add the rows of a file" : "Make a table of a file", uploadForm(lake, table)),
  ];
}
