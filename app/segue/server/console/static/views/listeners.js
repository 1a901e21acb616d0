import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { listenerLink } from "../lib/links.js";
import { choose, chosen } from "../lib/place.js";
import { canEditCatalogue } from "../lib/session.js";
import { searchBox } from "../parts/controls.js";
import { attempt } from "../parts/messages.js";
import { empty, linkButton, pageHead } from "../parts/panels.js";
import { people } from "../parts/people.js";
import { pagedSlot } from "../parts/slot.js";

const find = (typed, cursor) => get("users", { q: typed.trim(), n: 60, cursor });

export function listenersView() {
  const loadPage = async (cursor) => {
    const typed = chosen("q")?.trim() ?? "";
    return { typed, ...(await find(typed, cursor)) };
  };
  const list = pagedSlot(loadPage, ({ items, typed, next_cursor: more }) => [
    items.length ? people(items) : nobody(typed),
    typed &&
      !more &&
      !items.some(({ id }) => id === typed) &&
      canEditCatalogue() &&
      h("div", linkButton(`Set up a new listener “${typed}”`, listenerLink(typed, "connections"))),
  ]);
  const search = searchBox("Search listeners", chosen("q"), (q) => {
    choose({ q });
    list.restart();
  });
  // Enter only ever opens a listener who exists.
  const open = attempt(async () => {
    const { items } = await find(search.value);
    const meant = items.length === 1 ? items[0] : items.find(({ id }) => id === search.value.trim());
    if (meant) location.assign(listenerLink(meant.id));
  });
  search.addEventListener("keydown", ({ key }) => key === "Enter" && open());
  return [pageHead("Listeners", null, search), list];
}

const nobody = (typed) =>
  typed
    ? empty(`No listener matches “${typed}”`, "The search looks for these letters anywhere in an id.")
    : empty(
        "No listeners yet",
        "A listener comes into being with their first play.",
        canEditCatalogue() && linkButton("Add plays", "#/add"),
      );
