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

/** Throws if an escape is broken. */
export function currentRoute() {
  const [, path, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash);
  const [lake, view, name] = path.split("/").map(decodeURIComponent);
  return {
    lake: lake || null,
    view: view || "tables",
    name: name || null,
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

/** Opens a view, even the one that is open. */
export function go(target) {
  if (location.hash === target) refresh();
  else location.hash = target;
}

export const refresh = () => dispatchEvent(new Event("hashchange"));
