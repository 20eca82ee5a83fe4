import { h } from "./dom.js";

export const uploadView = () => h("h1", {}, "Load");
