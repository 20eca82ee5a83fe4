// API tokens: listing, creating and revoking them.
import { unless } from "./api.js";
import { h } from "./dom.js";
import { millis, time } from "./format.js";
import { choice, tell, textInput, warning } from "./forms.js";
import { grantFields, grantOf } from "./grants.js";
import { refresh } from "./route.js";
import { ask, badge, button, code, empty, field, longGrid, note } from "./widgets.js";

const FIRST_GRANTS = { one: "One grant; you can give more later", none: "No grant, as for /metrics" };
const LOST_SECRET = "If the token has been made but you did not get its secret, revoke it and make it again.";

async function showSecret(lake, { name, token }) {
  const text = "Copy it now. Tarn does not keep it, so it cannot be shown again.";
  await tell(`The secret of token ${name}`, warning(text), code("Secret", token));
  if (!lake.signal.aborted) refresh();
}

export function tokenButton(lake) {
  const open = () =>
    ask({
      title: "New token",
      content: h(
        "div",
        { class: "fields" },
        field("Name", textInput("name")),
        field("Expires (12h, 30d, a timestamp, or never)", textInput("expires", { value: "90d" })),
        choice("With", "grants", FIRST_GRANTS, (grants) => grants === "one" && grantFields(lake)),
      ),
      verb: "Create",
      async act(values) {
        const grants = values.grants === "one" ? [grantOf(values)] : [];
        const body = { name: values.name.trim(), expires: values.expires.trim(), grants };
        try {
          showSecret(lake, await lake.send("POST", "tokens", body));
        } catch (error) {
          if (["no_reply", "commit_unknown", "already_exists"].includes(error.code)) error.hint = LOST_SECRET;
          throw error;
        }
      },
    });
  return !lake.isReadOnly && button("New token…", open);
}

function revokeButton(lake, name, isOwn) {
  const open = () =>
    ask({
      title: `Revoke token ${name}?`,
      content: [
        h("p", {}, "It stops working within a second, and its grants are removed. This cannot be undone."),
        note("Signed URLs and keys that it was lent last until they expire."),
        isOwn && warning("You are signed in with this token. You will be signed out, and need another to come back."),
      ],
      verb: "Revoke",
      isDangerous: true,
      async act() {
        // It is gone already if the reply to an earlier press was lost.
        await unless(["not_found"], lake.send("DELETE", `tokens/${encodeURIComponent(name)}`));
        if (!lake.signal.aborted) refresh();
      },
    });
  return button("Revoke…", open, { "aria-label": `Revoke token ${name}` });
}

export async function tokenList(lake) {
  const { items } = await lake.list("tokens");
  if (items.length === 0) return empty("This lake has no tokens.");
  const toRow = ({ name, created_at, expires_at }) => {
    const isOwn = lake.caller.caller === `token:${name}`;
    return [
      [name, " ", isOwn && badge("yours")],
      time(created_at),
      expires_at ? [time(expires_at), " ", millis(expires_at) < Date.now() && badge("expired", "bad")] : "never",
      ...(lake.isReadOnly ? [] : [h("div", { class: "actions" }, revokeButton(lake, name, isOwn))]),
    ];
  };
  return longGrid("Tokens", ["Token", "Created", "Expires", ...(lake.isReadOnly ? [] : ["Actions"])], items, toRow);
}
