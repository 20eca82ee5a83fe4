import { h } from "./dom.js";

export const viewsView = () => h("h1", {}, "Views");
export const viewView = () => h("h1", {}, "View");
