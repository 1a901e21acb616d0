// A part of a page that loads its own data, with a state for waiting and one for failure.

import { mayPass, sleep } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { keepFocus } from "../lib/focus.js";
import { notes } from "../lib/place.js";

// A part that keeps itself fresh shows a failure only once it has lasted this many tries.
const TRIES = 3;

/**
 * An element that shows `draw(await load())`; its `refresh()` loads again.
 * With `every` (ms), it keeps itself fresh for as long as it is on the page. With `once`,
 * `refreshPage` skips it.
 */
export function slot(load, draw, { every, once } = {}) {
  const waiting = h("div.waiting", { role: "status", "aria-label": "Loading" });
  const element = h("div.slot", { "data-once": once }, waiting);
  let [latest, failures] = [0, 0];
  let shown;

  async function update(tries) {
    const turn = ++latest;
    element.ariaBusy = "true";
    try {
      const data = await load();
      failures = 0;
      if (turn === latest) show(JSON.stringify(data), () => draw(data));
    } catch (error) {
      const isLasting = !mayPass(error) || ++failures >= tries;
      if (turn === latest && isLasting) show(error.message, () => failure(error, element.refresh));
    }
    if (turn === latest) element.ariaBusy = null;
  }

  // Redrawing would drop a selection or close a disclosure, so it waits for a real change.
  function show(state, content) {
    if (state === shown) return;
    const refocus = keepFocus(element);
    const opened = [...element.querySelectorAll("details[open][id]")].map((details) => details.id);
    fill(element, content());
    shown = state;
    for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
    refocus();
  }

  element.refresh = () => update(1);
  element.refresh().then(async () => {
    while (every) {
      await sleep(every);
      if (!element.isConnected) return;
      if (!document.hidden) await update(TRIES);
    }
  });
  return element;
}

/** After a change: whichever page is showing by now reads its data again. */
export const refreshPage = () =>
  Promise.all([...document.querySelectorAll("main .slot:not([data-once])")].map((part) => part.refresh()));

const failure = (error, retry) =>
  h(
    "div.failure",
    { role: "alert" },
    h("p", error.message),
    mayPass(error) && h("button.button", { onclick: retry }, "Try again"),
  );

/**
 * A slot over a list that pages by cursor. `draw` gets the first page with the items of all that are shown.
 * Every one of them is read again on a refresh and on coming Back, and `restart()` goes back to the first.
 */
export function pagedSlot(loadPage, draw, { name = "pages", ...options } = {}) {
  const visit = notes();
  const depth = () => visit[name] ?? 1;
  async function load() {
    const pages = [await loadPage()];
    const cursor = () => pages.at(-1).next_cursor;
    while (pages.length < depth() && cursor()) pages.push(await loadPage(cursor()));
    return { ...pages[0], items: pages.flatMap((page) => page.items), next_cursor: cursor() };
  }
  const show = (pages) => {
    visit[name] = pages;
    return element.refresh();
  };
  const more = h("button.button.more", { onclick: () => show(depth() + 1) }, "Show more");
  const element = slot(load, (list) => [draw(list), list.next_cursor && more], options);
  return Object.assign(element, { restart: () => show(1) });
}
