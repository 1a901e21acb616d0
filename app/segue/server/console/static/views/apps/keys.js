import { get, path, post, remove } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { ago, when } from "../../lib/format.js";
import { listenerLink } from "../../lib/links.js";
import { button, copyable, field, form, input, listenerInput, select } from "../../parts/controls.js";
import { confirmed } from "../../parts/dialogs.js";
import { badge, card, empty, notice, table } from "../../parts/panels.js";
import { pagedSlot } from "../../parts/slot.js";
import { appsHead } from "./head.js";

const SCOPES = [
  ["read", "Read: lists and songs"],
  ["write", "Write: also plays and changes"],
  ["admin", "Admin: also keys"],
];

const loadPage = (cursor) => get("keys", { n: 100, cursor });

export function keysView() {
  const made = h("div.stack", { "aria-live": "polite" });
  const create = async ({ name, scope, user }) => {
    const { key } = await post("keys", { scope, name: name || null, user: user || null });
    fill(
      made,
      notice("Copy this key now. Segue keeps only its hash, and cannot show it again."),
      copyable("New key", key),
    );
    await list.refresh();
  };
  const revoke = async (id, name) => {
    if (!(await confirmed(`Revoke ${name}?`, "Whatever uses this key stops working at once.", "Revoke")))
      return;
    await remove(path`keys/${id}`);
    await list.refresh();
  };
  const row = ({ id, name, scope, user, created_at: created, expires_at: expires }) => {
    name ??= `key ${id}`;
    return [
      h("strong", name),
      badge(scope, scope === "admin" && "busy"),
      user ? h("a", { href: listenerLink(user, "connections") }, user) : "Everyone",
      h("span.hint.whole", ago(created)),
      h("span.hint", expires ? when(expires) : "Never"),
      button("Revoke", () => revoke(id, name), { "aria-label": `Revoke ${name}` }),
    ];
  };
  const draw = (keys) => table(["Name", "Scope", "Listener", "Made", "Expires", ""], keys, row);
  const list = pagedSlot(loadPage, ({ items }) =>
    items.length
      ? draw(items)
      : empty(
          "No keys but the admin key",
          "Give each app and player a key of its own, so that you can revoke it alone.",
        ),
  );
  const fields = [
    field("Name", input("name", { required: false, placeholder: "What will use it" })),
    field("Scope", select(SCOPES, { name: "scope" })),
    field("Only for listener", listenerInput("user", { required: false, placeholder: "Optional" })),
  ];
  return [appsHead("keys"), card("New key", form("Make key", fields, create), made), list];
}
