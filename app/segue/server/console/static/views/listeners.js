import { get } from "../lib/api.js";
import { listenerLink } from "../lib/links.js";
import { canEditCatalogue } from "../lib/session.js";
import { form, input } from "../parts/controls.js";
import { empty, linkButton, pageHead } from "../parts/panels.js";
import { people } from "../parts/people.js";
import { pagedSlot } from "../parts/slot.js";

const loadPage = (cursor) => get("users", { n: 60, cursor });

export function listenersView() {
  const id = input("user", { placeholder: "A listener's id", "aria-label": "Listener's id" });
  const open = form("Open", id, ({ user }) => location.assign(listenerLink(user)));
  const nobody = () =>
    empty(
      "No listeners yet",
      "A listener comes into being with their first play.",
      canEditCatalogue() && linkButton("Add plays", "#/add"),
    );
  return [
    pageHead("Listeners", null, open),
    pagedSlot(loadPage, ({ items }) => (items.length ? people(items) : nobody())),
  ];
}
