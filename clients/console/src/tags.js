import { h } from "./dom.js";

export const tagsView = () => h("h1", {}, "Tags");
