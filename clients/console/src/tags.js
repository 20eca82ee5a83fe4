// The lake's tags: listing, creating, moving and dropping them.
import { pinned, unless } from "./api.js";
import { askToCommit } from "./commit.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { textInput } from "./forms.js";
import { actionButton, lacks } from "./rights.js";
import { href } from "./route.js";
import { deferred, empty, field, longGrid, note } from "./widgets.js";

// Each takes a request.
const MOST_DESCRIBED = 100;
const PURPOSE = "A tag names the whole lake at one snapshot, and keeps that from expiring.";

function snapshotField({ info: { head } }) {
  const input = h("input", { name: "snapshot", type: "number", min: 0, required: true, value: head.id });
  return field(`Snapshot (the newest was ${head.id} when this page was opened)`, input);
}

/** Without a snapshot, it asks for one. */
function askForTag(lake, snapshot) {
  askToCommit(lake, {
    title: snapshot ? `Tag snapshot ${snapshot.id}` : "New tag",
    content: [note(PURPOSE), field("Name", textInput("tag")), !snapshot && snapshotField(lake)],
    verb: "Tag",
    commit(values) {
      const at = snapshot ? pinned(snapshot) : { snapshot: Number(values.snapshot) };
      return { operations: [{ op: "create_tag", tag: values.tag.trim(), ...at }] };
    },
    refused: (error) =>
      error.code === "already_exists" ? Object.assign(error, { hint: "You can move it on the page of tags." }) : error,
  });
}

export function tagButton(lake, snapshot) {
  const label = { "aria-label": `Tag snapshot ${snapshot.id}` };
  return !lake.isReadOnly && actionButton("Tag…", lacks(lake, "write"), () => askForTag(lake, snapshot), label);
}

function changeButtons(lake, { name, snapshot }) {
  const loss = `Snapshot ${snapshot} can then expire, unless something else keeps it.`;
  const move = () =>
    askToCommit(lake, {
      title: `Move tag ${name}?`,
      content: [h("p", {}, `Whoever reads by this tag will get the snapshot below. ${loss}`), snapshotField(lake)],
      verb: "Move",
      isDangerous: true,
      commit: (values) => ({
        operations: [{ op: "create_tag", tag: name, snapshot: Number(values.snapshot), replace: true }],
      }),
    });
  const drop = () =>
    askToCommit(lake, {
      title: `Drop tag ${name}?`,
      content: h("p", {}, `Whoever reads by this tag will get an error. ${loss}`),
      verb: "Drop",
      isDangerous: true,
      commit: () => ({ operations: [{ op: "drop_tag", tag: name }] }),
    });
  const lack = lacks(lake, "admin");
  return h(
    "div",
    { class: "actions" },
    actionButton("Move…", lack, move, { "aria-label": `Move tag ${name}` }),
    actionButton("Drop…", lack, drop, { "aria-label": `Drop tag ${name}` }),
  );
}

async function tagList(lake) {
  const { items } = await lake.list("tags");
  if (items.length === 0) return empty("This lake has no tags.");
  items.sort((one, other) => other.snapshot - one.snapshot);
  const ids = [...new Set(items.map(({ snapshot }) => snapshot))].slice(0, MOST_DESCRIBED);
  const describe = async (id) => [id, await unless(["snapshot_expired"], lake.get(`snapshots/${id}`), null)];
  const snapshots = new Map(await Promise.all(ids.map(describe)));
  const toRow = (tag) => {
    const snapshot = snapshots.get(tag.snapshot);
    const target = href(lake.name, "tables", null, { snapshot: tag.snapshot });
    return [
      tag.name,
      h("a", { href: target, "aria-label": `The lake at tag ${tag.name}` }, String(tag.snapshot)),
      snapshot === null ? "It has expired." : [time(snapshot?.time), h("div", { class: "message" }, snapshot?.message)],
      ...(lake.isReadOnly ? [] : [changeButtons(lake, tag)]),
    ];
  };
  return longGrid("Tags", ["Tag", "#Snapshot", "Committed", ...(lake.isReadOnly ? [] : ["Actions"])], items, toRow);
}

export function tagsView(lake) {
  const lack = lacks(lake, "read");
  const create = !lake.isReadOnly && actionButton("New tag…", lacks(lake, "write"), () => askForTag(lake));
  return [
    h("h1", {}, "Tags"),
    h("div", { class: "lead" }, note(PURPOSE), create),
    h("div", { class: "card" }, lack ? empty(lack) : deferred(() => tagList(lake))),
  ];
}
