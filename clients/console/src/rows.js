import { h } from "./dom.js";

export const rowsView = () => h("h1", {}, "Rows");
