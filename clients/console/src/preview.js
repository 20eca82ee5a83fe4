// What an action on a table will do, counted just before it, and keeping the commit to what was counted.
import { ApiError, pinned } from "./api.js";
import { h } from "./dom.js";
import { load } from "./widgets.js";

/** The tables' names at a snapshot, by default the newest. A table that did not exist then has none. */
export async function tableNames(lake, snapshot) {
  const { items, snapshot: at } = await lake.list("tables", { snapshot: snapshot?.id });
  return { at, names: new Map(items.map(({ id, table }) => [id, table])) };
}

export class Preview {
  element = h("div", { "aria-live": "polite" });
  #seen;
  #problem;

  /**
   * `measure` resolves to `text`, which is shown, and whatever the commit needs. If that has `head` and `watched`, the
   * commit can be kept from landing on other rows of that table than those at `head`.
   */
  constructor(lake, measure) {
    Object.assign(this, { lake, measure });
    this.#load();
  }

  #load() {
    this.#seen = this.#problem = undefined;
    return load(this.element, async () => {
      this.#seen = await this.measure().catch((error) => Promise.reject((this.#problem = error)));
      return h("p", {}, this.#seen.text);
    });
  }

  get seen() {
    if (this.#seen) return this.#seen;
    throw this.#problem ?? new Error("Wait until the counts above have loaded.");
  }

  /** The members of a commit that make later rows a conflict, unless the user has chosen to take them in. */
  base(takesLaterRows) {
    const { head, watched } = this.seen;
    return { ...pinned(head, "base_snapshot"), reads: watched && !takesLaterRows ? [watched] : null };
  }

  /** Counts again after a conflict, so that the next attempt is not refused for the same cause. */
  async refused(error) {
    if (error.code !== "conflict") return error;
    const { head, watched } = this.seen;
    await this.#load();
    if (!watched || !this.#seen) return error;
    const since = (await this.lake.counts(watched.table_id, [head.id, this.#seen.head.id]).catch(() => []))[1];
    if (!since || since.rows_added + since.rows_removed === 0) return error;
    return new ApiError({
      message: `${watched.table} changed after it was counted, so nothing was written.`,
      hint: "The counts above are fresh. Press the button again, or tick the box if the table keeps changing.",
    });
  }
}
