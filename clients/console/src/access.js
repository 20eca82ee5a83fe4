import { h } from "./dom.js";

export const accessView = () => h("h1", {}, "Access");
