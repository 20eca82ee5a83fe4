// Restoring, reverting, cloning and publishing a table. Each button is false where it does not apply.
import { pinned, unless } from "./api.js";
import { askToCommit } from "./commit.js";
import { plural, rows } from "./format.js";
import { checkbox, textInput } from "./forms.js";
import { Preview, tableNames } from "./preview.js";
import { actionButton, lacks, lacksSchema } from "./rights.js";
import { go, href } from "./route.js";
import { field, note } from "./widgets.js";

export { tagButton } from "./tags.js";

const ROW_CHANGES = ["inserted_into_table", "inlined_insert", "deleted_from_table", "inlined_delete"];
// These register again rows that stay, which the counts then have as both added and removed.
const REPEATING = ["restore", "revert", "publish"];

const rowsText = (counts) => `${rows(counts)} ${counts.rows === 1 ? "row" : "rows"}`;
const isDropped = (table) => "present" in table && !table.present;

function target(names, { id, table }) {
  if (!names.has(id)) throw new Error(`Table ${table} has been dropped.`);
  return { table: names.get(id), table_id: id };
}

export function restoreButton(lake, table, snapshot) {
  async function measure() {
    const { at: head, names } = await tableNames(lake);
    const watched = names.has(table.id) && target(names, table);
    if (!watched && [...names.values()].some((name) => name.toLowerCase() === table.table.toLowerCase())) {
      throw new Error(`Another table is now called ${table.table}. Rename or drop that one first.`);
    }
    const counts = await lake.counts(table.id, [snapshot.id, head.id]);
    return {
      head,
      watched,
      restored: watched || { table: table.table, table_id: table.id },
      text: `The table has ${rowsText(counts.at(-1))} now, and will have ${rows(counts[0])}, with the columns that it had then.`,
    };
  }
  function open() {
    const preview = new Preview(lake, measure);
    askToCommit(lake, {
      title: `Restore ${table.table} to snapshot ${snapshot.id}?`,
      content: [
        preview.element,
        note("Every later change to it is taken back, in a new snapshot. History is kept, so you can undo that."),
        checkbox("later", "Also remove the rows that arrive after these counts"),
      ],
      verb: "Restore",
      isDangerous: true,
      commit: ({ later }) => ({
        ...preview.base(later),
        operations: [{ op: "restore_table", ...preview.seen.restored, ...pinned(snapshot, "to_snapshot") }],
      }),
      refused: (error) => preview.refused(error),
      after: () => go(href(lake.name, "history", preview.seen.restored.table)),
    });
  }
  const label = { "aria-label": `Restore to snapshot ${snapshot.id}` };
  return !lake.isReadOnly && actionButton("Restore…", lacks(lake, "admin", table), open, label);
}

/** The counts are those before and at the snapshot. There are none if the one before it is gone. */
function reversalText([before, counts], repeatsRows) {
  if (!counts) return "The rows that it added will go. They cannot be counted, as the snapshot before it has expired.";
  if (repeatsRows && counts.rows_added > 0 && counts.rows_removed > 0) {
    return `It took the table from ${rowsText(before)} to ${rows(counts)}. Those that it added will go, and those that it removed will come back.`;
  }
  const about = counts.exact ? "" : "about ";
  const [added, removed] = [counts.rows_added, counts.rows_removed].map((number) => about + plural(number, "row"));
  return [
    counts.rows_added > 0 ? `It added ${added}: those that are still there will go.` : "No row will go.",
    counts.rows_removed > 0 ? `It deleted ${removed}, which will come back.` : "No row will come back.",
  ].join(" ");
}

export function revertButton(lake, table, snapshot) {
  async function measure() {
    const [{ at: head, names }, counts] = await Promise.all([
      tableNames(lake),
      unless(["snapshot_expired"], lake.counts(table.id, [snapshot.id - 1, snapshot.id]), []),
    ]);
    const [now] = await lake.counts(table.id, [head.id]);
    const repeatsRows = snapshot.actions?.some(({ id, kind }) => id === table.id && REPEATING.includes(kind));
    return {
      reverted: target(names, table),
      text: `${reversalText(counts, repeatsRows)} The table has ${rowsText(now)} now.`,
    };
  }
  function open() {
    const preview = new Preview(lake, measure);
    askToCommit(lake, {
      title: `Revert snapshot ${snapshot.id} of ${table.table}?`,
      content: [preview.element, note("Later snapshots, the columns and other tables stay as they are.")],
      verb: "Revert",
      isDangerous: true,
      commit: () => ({ operations: [{ op: "revert_snapshot", ...preview.seen.reverted, ...pinned(snapshot) }] }),
      after: () => go(href(lake.name, "history", preview.seen.reverted.table)),
    });
  }
  const changedRows = snapshot.changes?.some(({ id, kind }) => id === table.id && ROW_CHANGES.includes(kind));
  if (lake.isReadOnly || isDropped(table) || !changedRows) return false;
  return actionButton("Revert…", lacks(lake, "write", table), open, { "aria-label": `Revert snapshot ${snapshot.id}` });
}

export function cloneButton(lake, table, snapshot) {
  async function measure() {
    const [{ names }, [counts]] = await Promise.all([tableNames(lake, snapshot), lake.counts(table.id, [snapshot.id])]);
    return {
      from: target(names, table).table,
      text: `The clone gets the columns and the ${rowsText(counts)} that the table had at that snapshot.`,
    };
  }
  function open() {
    const preview = new Preview(lake, measure);
    askToCommit(lake, {
      title: `Clone ${table.table} at snapshot ${snapshot.id}`,
      content: [
        preview.element,
        note("It is independent. You can publish it back, as long as the original has not changed since then."),
        field("Name", textInput("name", { value: table.table.replace(/"?$/, "_clone$&") })),
      ],
      verb: "Clone",
      commit: ({ name }) => ({
        operations: [{ op: "clone_table", table: name.trim(), from: preview.seen.from, ...pinned(snapshot) }],
      }),
      after: ({ name }) => go(href(lake.name, "table", name.trim())),
    });
  }
  const label = { "aria-label": `Clone snapshot ${snapshot.id}` };
  return !lake.isReadOnly && actionButton("Clone…", lacksSchema(lake), open, label);
}

export function publishButton(lake, clone) {
  const original = clone.clone_of;
  async function measure() {
    const { at: head, names } = await tableNames(lake);
    const [watched, published] = [target(names, clone), target(names, original)];
    const [[before], [after]] = await Promise.all([original, clone].map(({ id }) => lake.counts(id, [head.id])));
    return {
      head,
      watched,
      published,
      text: `${published.table} has ${rowsText(before)} now, and will have the ${rowsText(after)} and the columns of its clone.`,
    };
  }
  function open() {
    const preview = new Preview(lake, measure);
    const dropLack = lacks(lake, "admin", clone);
    askToCommit(lake, {
      title: `Publish ${clone.table} to ${original.table}?`,
      content: [
        preview.element,
        note(`Tarn refuses this if the original has changed since snapshot ${original.snapshot}, so no write is lost.`),
        checkbox("later", "Also publish what is written to the clone after these counts"),
        checkbox("drop", ["Drop the clone", dropLack && `. ${dropLack}`], { disabled: Boolean(dropLack) }),
      ],
      verb: "Publish",
      isDangerous: true,
      commit({ later, drop }) {
        const { watched, published } = preview.seen;
        const publish = { op: "publish_table", ...published, from: watched.table };
        return { ...preview.base(later), operations: drop ? [publish, { op: "drop_table", ...watched }] : [publish] };
      },
      refused: (error) => preview.refused(error),
      after: () => go(href(lake.name, "history", preview.seen.published.table)),
    });
  }
  if (lake.isReadOnly || isDropped(clone) || !original) return false;
  return actionButton(`Publish to ${original.table}…`, lacks(lake, "write", original), open, { class: "wraps" });
}
