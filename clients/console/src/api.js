// Tarn's public API, with the token that this tab has been given.
import { queryText, refresh } from "./route.js";

const LARGEST_PAGE = 10000;
const READ_BY_POST = /^\/v1\/lakes\/[^/]+\/(plan|parse-filter|changes)$/;

const underway = new Set();
// The keys of the commits that have been sent since one last succeeded, by their text.
const commitKeys = new Map();

/** With any prefix that a proxy adds, and no final slash. */
export const serverUrl = new URL("..", import.meta.url).href.slice(0, -1);

// One site may have several servers under different prefixes, and none may get the token of another.
const TOKEN = `tarn-token ${serverUrl}`;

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

/** Returns a function that stops waiting for the reads that begin from now on, and `withWrites` for the writes. */
export function stopper(withWrites) {
  const earlier = new Set(underway);
  return () => {
    for (const call of underway) if (!earlier.has(call) && (withWrites || !call.isWrite)) call.stop.abort();
  };
}

/** Lets the page learn of a refusal that may mean a lost token or grant. What a caller may not see is "not found". */
export function refused(error) {
  if ([401, 403, 404].includes(error.status)) dispatchEvent(new CustomEvent("refused", { detail: error }));
  return error;
}

/** Fails with the code `no_reply` if Tarn's answer is not known. `read` takes a good reply that is not plain JSON. */
export async function request(method, path, { body, signal, headers = {}, read } = {}) {
  const call = { stop: new AbortController(), isWrite: method !== "GET" && !READ_BY_POST.test(path) };
  const secret = token();
  let reply, document;
  underway.add(call);
  try {
    reply = await fetch(serverUrl + path, {
      method,
      signal: AbortSignal.any([call.stop.signal, signal].filter(Boolean)),
      cache: "no-store",
      body: body && JSON.stringify(body),
      headers: secret ? { Authorization: `Bearer ${secret}`, ...headers } : headers,
    });
    document = await (read && reply.ok ? read(reply) : reply.json());
  } catch (error) {
    if (signal?.aborted) throw error;
  } finally {
    underway.delete(call);
  }
  if (reply?.ok && document !== undefined) return document;
  const error = new ApiError(document?.error?.code ? document.error : silence(call, reply), reply?.status);
  error.isWrite = call.isWrite;
  throw secret === token() ? refused(error) : error;
}

function silence({ stop, isWrite }, reply) {
  const [message, hint] = stop.signal.aborted
    ? ["You stopped waiting for Tarn."]
    : reply?.ok === false
      ? [`A proxy answered ${reply.status} in place of Tarn.`]
      : ["No complete reply came from Tarn.", "Is it still running?"];
  return {
    code: "no_reply",
    message,
    hint: isWrite ? "The change may have landed, or may still land. Look before you ask for it again." : hint,
  };
}

/** Resolves to `otherwise` if the request fails with one of the codes. */
export const unless = (codes, promise, otherwise) =>
  promise.catch((error) => (codes.includes(error.code) ? otherwise : Promise.reject(error)));

/** The members that name a snapshot. With its time, Tarn notices if a failover has given the id to another one. */
export const pinned = ({ id, time }, member = "snapshot") => ({ [member]: id, [`${member}_time`]: time });

/** One lake, for one view. Its reads end when the view is left, and its writes go on. */
export class Lake {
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

  /** Whether the caller's grants are no longer those that the view was drawn with. */
  async hasOtherGrants() {
    const now = await unless(["forbidden", "not_found", "lake_not_found"], this.get("whoami"), null);
    return JSON.stringify(now) !== JSON.stringify(this.caller);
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
    const text = this.root + JSON.stringify(body);
    if (!commitKeys.has(text)) commitKeys.set(text, `console-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`);
    try {
      const headers = { "Idempotency-Key": commitKeys.get(text) };
      const reply = await request("POST", `${this.root}/commit`, { body, headers });
      // After this change, an earlier text may be meant as a new commit. A dry run changes nothing.
      if (body.dry_run) commitKeys.delete(text);
      else commitKeys.clear();
      return reply;
    } catch (error) {
      if (error.code === "no_reply" || error.code === "commit_unknown") {
        error.hint =
          "The commit may have landed, or may still land. Press the button again to find out: it lands once.";
      }
      throw error;
    }
  }
}
