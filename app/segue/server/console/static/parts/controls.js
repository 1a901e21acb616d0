import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { chosenFiles, droppedFiles } from "../lib/files.js";
import { choose, chosen } from "../lib/place.js";
import { icon } from "./icons.js";
import { attempt, toast } from "./messages.js";

const TYPING_MS = 150;
const MOST_SUGGESTED = 10;

let ids = 0;

export const button = (label, work, attributes = {}) =>
  h("button.button", { type: "button", onclick: attempt(work), ...attributes }, label);

export const field = (label, control) => h("label.field", h("span", label), control);

export const input = (name, attributes = {}) =>
  h("input", { name, required: true, autocomplete: "off", autocapitalize: "off", ...attributes });

export const checkbox = (label, attributes) =>
  h("label.check", h("input", { type: "checkbox", ...attributes }), label);

/** `options` is a list of [value, label]. */
export const select = (options, attributes = {}, chosen = null) =>
  h(
    "select",
    attributes,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** The option that the address gives under this name, or else the first. */
export const chosenOf = (name, options) =>
  (options.find(([value]) => value === chosen(name)) ?? options[0])[0];

/** Radio buttons drawn as one control, whose choice the address keeps under `name`. */
export function choice(label, name, options, onChoose) {
  const radio = ([value, text]) => {
    const onchange = () => {
      choose({ [name]: value });
      onChoose(value);
    };
    const checked = value === chosenOf(name, options);
    return h("label", h("input", { type: "radio", name, checked, onchange }), text);
  };
  return h("div.choice", { role: "radiogroup", "aria-label": label }, options.map(radio));
}

export function afterTyping(work) {
  let timer;
  return (event) => {
    clearTimeout(timer);
    timer = setTimeout(work, TYPING_MS, event);
  };
}

export function searchBox(label, value, onSearch, placeholder = "Search") {
  const oninput = afterTyping(() => box.isConnected && onSearch(box.value));
  const box = h("input", { type: "search", value, placeholder, "aria-label": label, oninput });
  return box;
}

/** An input with a list of suggestions, which `suggest(typed)` gives. */
export function suggesting(box, suggest) {
  const list = h("datalist", { id: `suggestions-${++ids}` });
  const update = async () => {
    // Typing goes on well enough without them.
    const values = await Promise.resolve(suggest(box.value)).catch(() => []);
    list.replaceChildren(...values.map((value) => h("option", { value })));
  };
  box.setAttribute("list", list.id);
  box.addEventListener("input", afterTyping(update));
  box.addEventListener("focus", update);
  return [box, list];
}

/** For `suggesting`: the names of the `users`, `artists` or `albums` that a search finds. */
export const namesOf = (kind) => async (q) =>
  (await get(kind, { q, n: MOST_SUGGESTED })).items.map(({ id, name }) => name ?? id);

export const listenerInput = (name, attributes) => suggesting(input(name, attributes), namesOf("users"));

/**
 * `submit(values)` gets the named fields, less the spaces that come with pasted text.
 * Its failure shows below them, and what was typed stays.
 */
export function form(verb, fields, submit) {
  const fault = h("p.fault", { role: "alert" });
  const tidy = ([name, value]) => [name, element.elements[name].type === "password" ? value : value.trim()];
  // The service names a field as the API does.
  const labelled = (whole, name) => {
    const label = element.elements[name]?.labels?.[0]?.firstChild.textContent;
    return label ? `${label}: ` : whole;
  };
  const send = attempt(async () => {
    fill(fault);
    element.ariaBusy = "true";
    try {
      await submit(Object.fromEntries([...new FormData(element)].map(tidy)));
      element.reset();
    } catch (error) {
      fill(fault, error.message.replace(/(?<=^|\. )(?:\w+\.)*(\w+): /g, labelled));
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

/** A file input covers the whole zone, and takes its clicks and keys. With `many`, folders drop too. */
export function dropZone(label, hint, onFiles, { many = false } = {}) {
  const take = (files) => {
    if (!files.length) toast("There is no file in that.");
    else if (files.length > 1 && !many) toast("Drop one file at a time here.");
    else onFiles(files);
  };
  const onchange = ({ target }) => {
    const files = chosenFiles(target);
    target.value = "";
    take(files);
  };
  const dragging = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
  };
  const ondrop = (event) => {
    dragging(false)(event);
    droppedFiles(event.dataTransfer).then(take, (error) => toast(error.message));
  };
  const folder = h("input", { type: "file", webkitdirectory: true, hidden: true, onchange });
  const zone = h(
    "div.drop",
    { ondragover: dragging(true), ondragleave: dragging(false), ondrop },
    h("input", { type: "file", multiple: many, "aria-label": label, title: "", onchange }),
    icon("upload"),
    h("strong", label),
    h("span.hint", hint),
    many && [folder, h("button.hint", { type: "button", onclick: () => folder.click() }, "Choose a folder")],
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
