import { empty } from "./widgets.js";

export const welcome = () => empty("There are no tables here that you can see.");
