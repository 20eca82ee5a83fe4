// Tarn's public API, with the token that this tab has been given.
import { queryText, refresh } from "./route.js";

const TOKEN = "tarn-token";
const LARGEST_PAGE = 10000;

/** With any prefix that a proxy adds, and no final slash. */
export const serverUrl = new URL("..", import.meta.url).href.slice(0, -1);

export const token = () => sessionStorage.getItem(TOKEN);

export function setToken(secret) {
  if (secret) sessionStorage.setItem(TOKEN, secret);
  else sessionStorage.removeItem(TOKEN);
  refresh();
}

export class ApiError extends Error {
  constructor({ code, message, hint }, status = 0) {
    super(message);
    Object.assign(this, { code, hint, status });
  }
}

export async function request(method, path, { body, signal, headers = {} } = {}) {
  let reply, document;
  try {
    reply = await fetch(serverUrl + path, {
      method,
      signal,
      cache: "no-store",
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      headers: token() ? { Authorization: `Bearer ${token()}`, ...headers } : headers,
    });
    document = await reply.json();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new ApiError({
      code: "no_reply",
      message: "No complete reply came from Tarn.",
      hint: "Is it still running?",
    });
  }
  if (reply.ok) return document;
  throw new ApiError(
    document?.error ?? { code: "no_reply", message: `The server answered ${reply.status}.` },
    reply.status,
  );
}

/** Resolves to `otherwise` if the request fails with one of the codes. */
export const unless = (codes, promise, otherwise) =>
  promise.catch((error) => (codes.includes(error.code) ? otherwise : Promise.reject(error)));

/** The members that name a snapshot. With its time, Tarn notices if a failover has given the id to another one. */
export const pinned = ({ id, time }, member = "snapshot") => ({ [member]: id, [`${member}_time`]: time });

/** One lake, for one view. Its reads end when the view is left, and its writes go on. */
export class Lake {
  #lastCommit = {};

  constructor(name, signal) {
    this.name = name;
    this.signal = signal;
    this.root = `/v1/lakes/${encodeURIComponent(name)}`;
  }

  /** Learns `info`, which describes the lake, and `caller`, which is the reply of whoami. */
  async open() {
    [this.info, this.caller] = await Promise.all([
      request("GET", this.root, { signal: this.signal }),
      this.get("whoami"),
    ]);
    this.isReadOnly = this.info.read_only;
  }

  get(route, query = {}) {
    return request("GET", `${this.root}/${route}${queryText(query)}`, { signal: this.signal });
  }

  /** Plans scans of a table at its own snapshot, without the values of inlined rows. */
  async plan(table, ...scans) {
    const body = {
      ...pinned(table.snapshot),
      scans: scans.map((scan) => ({ table: table.table, columns: [], ...scan })),
    };
    return (await request("POST", `${this.root}/plan`, { body, signal: this.signal })).scans;
  }

  send(method, route, body) {
    return request(method, `${this.root}/${route}`, { body });
  }

  /** The items of a list, up to `most`, and the snapshot of its pages. */
  async list(route, query = {}, most = Infinity) {
    let items = [];
    let page = {};
    do {
      const limit = Math.min(LARGEST_PAGE, most - items.length);
      page = await this.get(route, { ...query, limit, page_token: page.next_page_token });
      items = items.concat(page[route]);
    } while (page.next_page_token && items.length < most);
    return { items, snapshot: page.snapshot };
  }

  /** One table's counts, in the ascending order of the snapshots. */
  async counts(id, snapshots) {
    return (await this.get("counts", { table_ids: id, snapshots: snapshots.join() })).tables[0].counts;
  }

  /** Sending the same commit again uses the same key, so it lands once. */
  async commit(body) {
    const text = JSON.stringify(body);
    if (this.#lastCommit.text !== text) {
      this.#lastCommit = { text, key: `console-${crypto.getRandomValues(new Uint32Array(4)).join("-")}` };
    }
    try {
      return await request("POST", `${this.root}/commit`, {
        body,
        headers: { "Idempotency-Key": this.#lastCommit.key },
      });
    } catch (error) {
      if (error.code === "no_reply" || error.code === "commit_unknown") {
        error.hint = "The commit may have landed. It is safe to press the button again, and that will tell.";
      }
      throw error;
    }
  }
}
