// Links to the manual that the server has with it.
import { serverUrl } from "./api.js";
import { h } from "./dom.js";

/** `page` is a path under docs, such as "users/python#sql". */
export function manualLink(text, page) {
  const address = page.replace("/", "-").replace(/#|$/, ".html$&");
  return h("a", { href: `${serverUrl}/ui/${address}`, target: "_blank" }, text);
}
