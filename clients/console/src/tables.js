// The first page. All names are fetched, so that search is instant, but only the tables on show are counted.
import { pinned } from "./api.js";
import { h, show } from "./dom.js";
import { bytes, count, plural, rows } from "./format.js";
import { href } from "./route.js";
import { collator, fold, search } from "./search.js";
import { welcome } from "./welcome.js";
import { button, empty, failure, field, grid, inBackground, note } from "./widgets.js";

const PAGE = 50;
const TYPING_PAUSE_MS = 150;

export function backlog({ inlined_rows: inlined, inlined_deletes: deletes }) {
  return [inlined && plural(inlined, "row"), deletes && plural(deletes, "delete")].filter(Boolean).join(", ") || "none";
}

export async function tablesView(lake, { query }) {
  const { items: tables, snapshot } = await lake.list("tables", { snapshot: query.snapshot });
  if (tables.length === 0 && !query.snapshot) return [h("h1", {}, "Tables"), await welcome(lake)];
  const { items: schemas } = await lake.list("schemas", pinned(snapshot));
  tables.sort((a, b) => collator.compare(a.schema, b.schema) || collator.compare(a.name, b.name));
  for (const table of tables) table.names = [table.name, `${table.schema}.${table.name}`].map(fold);

  const sizes = new Map(schemas.map(({ name }) => [name, 0]));
  for (const { schema } of tables) sizes.set(schema, sizes.get(schema) + 1);
  const options = [...sizes.keys()]
    .sort(collator.compare)
    .map((name) =>
      h("option", { value: name, selected: name === query.schema }, `${name} (${count(sizes.get(name))})`),
    );

  let page = Math.max(1, parseInt(query.page) || 1);
  let timer;
  const turn = (to) => {
    page = to;
    draw();
  };
  const input = h("input", { type: "search", value: query.q, placeholder: "Part of a name", input: () => turn(1) });
  const chooser = h(
    "select",
    { change: () => turn(1) },
    h("option", { value: "" }, `All (${count(tables.length)})`),
    options,
  );
  const step = (by) => (event) => {
    turn(page + by);
    event.target.scrollIntoView({ block: "nearest" });
  };
  const previous = button("Previous", step(-1));
  const next = button("Next", step(1));
  const status = h("span", { role: "status" });
  const list = h("div");
  const problem = h("div");

  function draw() {
    const inSchema = tables.filter((table) => [table.schema, ""].includes(chooser.value));
    const found = search(inSchema, input.value, (table) => table.names);
    const pages = Math.max(1, Math.ceil(found.length / PAGE));
    page = Math.min(Math.max(page, 1), pages);
    const shown = found.slice((page - 1) * PAGE, page * PAGE);
    history.replaceState(
      history.state,
      "",
      href(lake.name, "tables", null, {
        snapshot: query.snapshot,
        schema: chooser.value,
        q: input.value,
        page: page > 1 ? page : null,
      }),
    );
    status.textContent = plural(found.length, "table") + (pages > 1 ? `, page ${count(page)} of ${count(pages)}` : "");
    previous.hidden = next.hidden = pages === 1;
    previous.ariaDisabled = page === 1;
    next.ariaDisabled = page === pages;
    drawRows(shown);
    clearTimeout(timer);
    timer = setTimeout(() => fillIn(shown), document.activeElement === input ? TYPING_PAUSE_MS : 0);
  }

  function drawRows(shown) {
    const toRow = (table) => {
      table.cells ??= Array.from({ length: 4 }, () => h("span", { class: "pending" }, "…"));
      return [
        table.schema,
        h(
          "a",
          { href: href(lake.name, "table", table.table, { snapshot: query.snapshot, id: query.snapshot && table.id }) },
          table.name,
        ),
        ...table.cells,
      ];
    };
    show(
      list,
      shown.length === 0
        ? empty("No table matches.")
        : grid("Tables", ["Schema", "Table", "#Rows", "#Size", "#Files", "#Inlined backlog"], shown.map(toRow), {
            main: 1,
          }),
    );
  }

  async function fillIn(shown) {
    const wanted = new Map(shown.filter((table) => table.cells[0].className).map((table) => [table.id, table]));
    show(problem);
    if (wanted.size === 0) return;
    try {
      const query = { table_ids: [...wanted.keys()].join(), snapshots: snapshot.id };
      const reply = await inBackground(problem, () => lake.get("counts", query));
      for (const {
        id,
        counts: [counts],
      } of reply.tables) {
        const texts = [rows(counts), bytes(counts.size_bytes), count(counts.files), backlog(counts)];
        wanted.get(id).cells.forEach((cell, i) => Object.assign(cell, { className: "", textContent: texts[i] }));
      }
    } catch (error) {
      show(
        problem,
        failure(error, () => fillIn(shown)),
      );
    }
  }

  draw();
  return [
    h("h1", {}, "Tables"),
    note(
      `At snapshot ${snapshot.id}. `,
      query.snapshot
        ? h("a", { href: href(lake.name, "tables") }, "Go to the newest")
        : !lake.isReadOnly && h("a", { href: href(lake.name, "load") }, "Load a file"),
    ),
    h(
      "div",
      { class: "card" },
      h("div", { class: "controls", role: "search" }, field("Search", input), field("Schema", chooser)),
      problem,
      list,
      h("div", { class: "actions" }, status, previous, next),
    ),
  ];
}
