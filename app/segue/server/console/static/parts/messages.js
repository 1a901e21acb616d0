// Passing messages, and questions that need an answer first.

import { fill, h } from "../lib/dom.js";
import { iconButton } from "./icons.js";

const TOAST_MS = 8000;

export const toasts = h("div.toasts", { "aria-live": "polite" });

export function toast(text, ...extras) {
  const note = h(
    "div.toast",
    h("span", text),
    extras,
    iconButton("close", "Dismiss", () => note.remove()),
  );
  fill(toasts, note);
  setTimeout(() => note.matches(":hover, :focus-within") || note.remove(), TOAST_MS);
}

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

export const confirmed = (question, consequence, verb) => ask(question, h("p", consequence), verb);

/** What was typed, or null if the visitor thought better of it. */
export async function askedFor(question, label, verb) {
  const answer = h("input", { required: true, autocapitalize: "off" });
  return (await ask(question, h("label.field", h("span", label), answer), verb)) ? answer.value.trim() : null;
}

function ask(question, content, verb) {
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close(verb);
  };
  const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = h("div.row", cancel, h("button.button.primary", verb));
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h("form.stack", { onsubmit }, h("h2", question), content, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === verb);
    };
  });
}
