// A view's URL is #/LAKE/VIEW[/NAME]?QUERY.

export function queryText(query) {
  const text = new URLSearchParams(
    Object.entries(query).filter(([, value]) => value != null && value !== ""),
  ).toString();
  return text && `?${text}`;
}

export function href(lake, view, name = null, query = {}) {
  return `#/${[lake, view, name]
    .filter((part) => part != null)
    .map(encodeURIComponent)
    .join("/")}${queryText(query)}`;
}

const parts = () => /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash);

/** Throws if an escape is broken. */
export function currentRoute() {
  const [, path, query] = parts();
  const [lake, view, name] = path.split("/").map(decodeURIComponent);
  return {
    lake: lake || null,
    view: view || "tables",
    name: name || null,
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

/** The same for addresses that differ only in which part of a list they show. */
export function currentPage() {
  const [, path, query] = parts();
  return [path, new URLSearchParams(query).get("snapshot")].join();
}

/** Opens a view, even the one that is open. */
export function go(target) {
  if (location.hash === target) refresh();
  else location.hash = target;
}

export const refresh = () => dispatchEvent(new Event("hashchange"));
