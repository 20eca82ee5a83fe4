// The dialog of an action that commits.
import { h } from "./dom.js";
import { textInput } from "./forms.js";
import { refresh } from "./route.js";
import { ask, field } from "./widgets.js";

/**
 * Like `ask`, with a field for the message. `commit` makes the request's body from the form's values, and `after` gets
 * those values once it has landed. `refused` may give a better error than the server's.
 */
export function askToCommit(lake, { content, commit, after = refresh, refused = (error) => error, ...dialog }) {
  const required = lake.info.options.require_commit_message === "true";
  const message = field(required ? "Message" : "Message (optional)", textInput("message", { required }));
  const fields = h("fieldset", { class: "fields" }, content, message);
  let attempt;
  async function act(values) {
    // While the outcome is unknown the form is frozen, so the same body goes again under the same key.
    if (!fields.disabled) attempt = { values, body: { ...commit(values), message: values.message.trim() || null } };
    const focused = document.activeElement;
    fields.disabled = true;
    try {
      await lake.commit(attempt.body);
    } catch (error) {
      fields.disabled = error.code === "no_reply" || error.status >= 500;
      if (document.activeElement === document.body) focused.focus();
      throw await refused(error);
    }
    if (!lake.signal.aborted) after(attempt.values);
  }
  ask({ ...dialog, content: fields, act });
}
