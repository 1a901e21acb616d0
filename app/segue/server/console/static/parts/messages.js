// Passing messages, and the last change, which can be undone.

import { fill, h } from "../lib/dom.js";
import { iconButton } from "./icons.js";
import { refreshPage } from "./slot.js";

const TOAST_MS = 8000;

const [passing, lasting] = [h("div"), h("div")];

export const toasts = h(
  "aside.toasts",
  { "aria-label": "Messages", "aria-live": "polite" },
  passing,
  lasting,
);

function show(place, text, action) {
  const dismiss = iconButton("close", "Dismiss", () => note.remove());
  const note = h("div.toast", h("span", text), action, dismiss);
  fill(place, note);
  return note;
}

export function toast(text) {
  const note = show(passing, text);
  setTimeout(() => note.matches(":hover, :focus-within") || note.remove(), TOAST_MS);
}

/** Say what was done, with an Undo that stays until the next change. Gives `{ text, undo, isUndone }`. */
export function offerUndo(text, work) {
  const undo = attempt(async () => {
    await work();
    change.isUndone = true;
    note.remove();
    toast("Undone.");
    await refreshPage();
  });
  const attributes = { onclick: undo, title: "Ctrl+Z", "aria-keyshortcuts": "Control+Z Meta+Z" };
  const note = show(lasting, text, h("button.button", attributes, "Undo"));
  const change = { text, undo, isUndone: false };
  return change;
}

addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
  const isTyping = event.target.matches("input:not([type=radio], [type=range]), dialog *");
  if (isUndo && !isTyping) lasting.querySelector(".button")?.click();
});

/** A handler that ignores clicks while it runs, and shows its failure. */
export function attempt(work) {
  let running = false;
  return async (event) => {
    if (running) return;
    running = true;
    try {
      await work(event);
    } catch (error) {
      toast(error.message);
    }
    running = false;
  };
}
