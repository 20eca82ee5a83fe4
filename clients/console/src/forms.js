// The parts of the actions' dialogs.
import { h, show } from "./dom.js";
import { button, field } from "./widgets.js";

export const warning = (text) => h("p", { class: "banner" }, text);

export const textInput = (name, attributes = {}) =>
  h("input", { name, required: true, autocomplete: "off", autocapitalize: "off", pattern: ".*\\S.*", ...attributes });

export const checkbox = (name, label, attributes = {}) =>
  h("label", { class: "checkbox" }, h("input", { type: "checkbox", name, ...attributes }), h("span", {}, label));

export function select(name, options, change) {
  const entries = Object.entries(options).map(([value, text]) => h("option", { value }, text));
  return h("select", { name, change }, entries);
}

/** A choice, followed by the fields that go with it. */
export function choice(label, name, options, fieldsOf) {
  const fields = h("div", { class: "fields" }, fieldsOf(Object.keys(options)[0]));
  const control = select(name, options, () => show(fields, fieldsOf(control.value)));
  return [field(label, control), fields];
}

/** A dialog with nothing to decide. Resolves once it has been closed. */
export function tell(title, ...content) {
  const close = button("Close", () => dialog.close());
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("h2", {}, title),
    content,
    h("div", { class: "actions" }, close),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.remove())));
}
