// A part of a page that loads its own data, with a state for waiting and one for failure.

import { sleep } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";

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

export const failure = (error, retry) =>
  h(
    "div.failure",
    { role: "alert" },
    h("p", error.message),
    error.status !== 404 && h("button.button", { onclick: retry }, "Try again"),
  );

/** A first page, and a button that adds each next one. `loadPage(cursor)` gives `{ items, next_cursor }`. */
export function pages(first, loadPage, draw) {
  let { items, next_cursor: cursor } = first;
  const list = h("div", draw(items));
  const fault = h("p.fault", { role: "alert" });
  const more = h("button.button.more", { hidden: !cursor, onclick: showMore }, "Show more");

  async function showMore() {
    const asked = cursor;
    try {
      const page = await loadPage(asked);
      if (asked !== cursor) return;
      items = items.concat(page.items);
      cursor = page.next_cursor;
      more.hidden = !cursor;
      fill(list, draw(items));
      fill(fault);
    } catch (error) {
      fill(fault, error.message);
    }
  }
  return [list, more, fault];
}
