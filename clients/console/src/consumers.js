import { h } from "./dom.js";

export const consumersView = () => h("h1", {}, "Consumers");
