// A part of a page that loads its own data, with a state for waiting and one for failure.

import { sleep } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";

// Asking again would get the same refusal.
const HOPELESS = [403, 404, 413, 422];
const FOCUSABLE = "a[href], button, input, select, summary";

/**
 * An element that shows `draw(await load())`; its `refresh()` loads again.
 * With `every` (ms), it keeps itself fresh for as long as it is on the page.
 */
export function slot(load, draw, { every } = {}) {
  const element = h("div.slot", h("div.waiting", { role: "status", "aria-label": "Loading" }));
  let latest = 0;
  let shown;

  element.refresh = async () => {
    const turn = ++latest;
    element.ariaBusy = "true";
    try {
      const data = await load();
      if (turn === latest) show(JSON.stringify(data), () => draw(data));
    } catch (error) {
      if (turn === latest) show(error.message, () => failure(error, element.refresh));
    }
    if (turn === latest) element.ariaBusy = null;
  };

  // Redrawing would drop a selection or close a disclosure, so it waits for a real change.
  function show(state, content) {
    if (state === shown) return;
    const focused = [...element.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
    const opened = [...element.querySelectorAll("details[open][id]")].map((details) => details.id);
    fill(element, content());
    shown = state;
    for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
    const controls = element.querySelectorAll(FOCUSABLE);
    controls[Math.min(focused, controls.length - 1)]?.focus({ preventScroll: true });
  }

  element.refresh().then(async () => {
    while (every) {
      await sleep(every);
      if (!element.isConnected) return;
      if (!document.hidden) await element.refresh();
    }
  });
  return element;
}

const failure = (error, retry) =>
  h(
    "div.failure",
    { role: "alert" },
    h("p", error.message),
    !HOPELESS.includes(error.status) && h("button.button", { onclick: retry }, "Try again"),
  );

/**
 * A slot over a list that pages by cursor. `draw` gets the first page with the items of all that are shown.
 * Every one of them is read again on a refresh, and `restart()` goes back to the first.
 */
export function pagedSlot(loadPage, draw, options) {
  let depth = 1;
  async function load() {
    const pages = [await loadPage()];
    const cursor = () => pages.at(-1).next_cursor;
    while (pages.length < depth && cursor()) pages.push(await loadPage(cursor()));
    return { ...pages[0], items: pages.flatMap((page) => page.items), next_cursor: cursor() };
  }
  const show = (pages) => {
    depth = pages;
    return element.refresh();
  };
  const more = h("button.button.more", { onclick: () => show(depth + 1) }, "Show more");
  const element = slot(load, (list) => [draw(list), list.next_cursor && more], options);
  return Object.assign(element, { restart: () => show(1) });
}
