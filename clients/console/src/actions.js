// Tagging a snapshot, and restoring a table to one.
import { pinned } from "./api.js";
import { h } from "./dom.js";
import { rows } from "./format.js";
import { go, href, refresh } from "./route.js";
import { ask, button, deferred, field, note } from "./widgets.js";

export function tagButton(lake, snapshot) {
  const open = () =>
    ask({
      title: `Tag snapshot ${snapshot.id}`,
      content: [
        field("Name", h("input", { name: "tag", required: true, autocomplete: "off" })),
        note("A tag names the whole lake at this snapshot, and keeps it from expiring."),
      ],
      verb: "Tag",
      act: async ({ tag }) => {
        await lake.commit({ operations: [{ op: "create_tag", tag: tag.trim(), ...pinned(snapshot) }] });
        if (!lake.signal.aborted) refresh();
      },
    });
  return !lake.isReadOnly && button("Tag…", open, { "aria-label": `Tag snapshot ${snapshot.id}` });
}

/** What a restore would replace: the table's name and counts at the newest snapshot. A dropped table has no rows. */
async function present(lake, table, snapshot) {
  const { items, snapshot: head } = await lake.list("tables");
  const name = items.find(({ id }) => id === table.id)?.table;
  if (!name && items.some((other) => other.table.toLowerCase() === table.table.toLowerCase())) {
    throw new Error(`Another table is now called ${table.table}. Rename or drop that one first.`);
  }
  const counts = await lake.counts(table.id, [snapshot.id, head.id]);
  return { name, head, then: counts[0], now: counts.at(-1) };
}

export function restoreButton(lake, table, snapshot) {
  function open() {
    let seen, problem;
    const describe = async () => {
      seen = await present(lake, table, snapshot).catch((error) => Promise.reject((problem = error)));
      return h(
        "p",
        {},
        `The table has ${rows(seen.now)} rows now, and will have ${rows(seen.then)}, with the columns that it had then.`,
      );
    };
    async function act() {
      if (!seen) throw problem ?? new Error("Wait until the counts above have loaded.");
      const target = { table: seen.name ?? table.table, table_id: table.id };
      // With `reads`, rows that arrive after the counts were shown make a conflict instead of being removed unseen.
      await lake.commit({
        ...pinned(seen.head, "base_snapshot"),
        reads: seen.name && [target],
        message: `Restore to snapshot ${snapshot.id}`,
        operations: [{ op: "restore_table", ...target, ...pinned(snapshot, "to_snapshot") }],
      });
      if (!lake.signal.aborted) go(href(lake.name, "history", target.table));
    }
    ask({
      title: `Restore ${table.table} to snapshot ${snapshot.id}?`,
      content: [
        deferred(describe),
        note("If that changes anything, it makes a new snapshot. History is kept, so you can undo it."),
      ],
      verb: "Restore",
      isDangerous: true,
      act,
    });
  }
  return !lake.isReadOnly && button("Restore…", open, { "aria-label": `Restore to snapshot ${snapshot.id}` });
}

export const revertButton = () => false;
export const cloneButton = () => false;
export const publishButton = () => false;
