import { fill, h } from "../lib/dom.js";
import { icon } from "./icons.js";
import { attempt, toast } from "./messages.js";

let groups = 0;

export const button = (label, work, attributes = {}) =>
  h("button.button", { type: "button", onclick: attempt(work), ...attributes }, label);

export const field = (label, control) => h("label.field", h("span", label), control);

export const input = (name, attributes = {}) =>
  h("input", { name, required: true, autocomplete: "off", autocapitalize: "off", ...attributes });

/** `options` is a list of [value, label]. */
export const select = (options, attributes = {}, chosen = null) =>
  h(
    "select",
    attributes,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** Radio buttons drawn as one control, the first of them chosen. */
export function choice(label, options, onChoose) {
  const name = `choice-${++groups}`;
  const radio = ([value, text], index) =>
    h(
      "label",
      h("input", { type: "radio", name, checked: index === 0, onchange: () => onChoose(value) }),
      text,
    );
  return h("div.choice", { role: "radiogroup", "aria-label": label }, options.map(radio));
}

/** `submit(values)` gets the named fields. Its failure shows below them, and what was typed stays. */
export function form(verb, fields, submit) {
  const fault = h("p.fault", { role: "alert" });
  const send = attempt(async () => {
    fill(fault);
    element.ariaBusy = "true";
    try {
      await submit(Object.fromEntries(new FormData(element)));
      element.reset();
    } catch (error) {
      fill(fault, error.message);
    }
    element.ariaBusy = null;
  });
  const onsubmit = (event) => {
    event.preventDefault();
    send();
  };
  const element = h("form.form", { onsubmit }, fields, h("button.button.primary", verb), fault);
  return element;
}

/** The file input covers the whole zone, so the browser itself takes the clicks, keys and drops. */
export function dropZone(label, hint, onFiles, { multiple = false } = {}) {
  const mark = (over) => () => zone.classList.toggle("over", over);
  const onchange = ({ target }) => {
    const files = [...target.files];
    target.value = "";
    if (files.length) onFiles(files);
  };
  const drags = { ondragenter: mark(true), ondragleave: mark(false), ondrop: mark(false) };
  const zone = h(
    "div.drop",
    h("input", { type: "file", multiple, "aria-label": label, title: "", onchange, ...drags }),
    icon("upload"),
    h("strong", label),
    h("span.hint", hint),
  );
  return zone;
}

export function copyable(label, text) {
  const box = h("input.mono", {
    readonly: true,
    value: text,
    "aria-label": label,
    onfocus: () => box.select(),
  });
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  };
  // Over plain HTTP, browsers offer the clipboard only to localhost.
  return h(
    "div.copyable",
    box,
    navigator.clipboard && button("Copy", copy, { "aria-label": `Copy ${label}` }),
  );
}
