import { get, path, put } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { link } from "../../lib/links.js";
import { button, field, form, input } from "../../parts/controls.js";
import { amount, fieldsFor, MAIN_OPTIONS, OTHER_OPTIONS, share, text } from "../../parts/option-fields.js";
import { card, hint } from "../../parts/panels.js";
import { slot } from "../../parts/slot.js";

const REQUIRED = { required: true };
const BOOST = {
  tag: text("Tag", REQUIRED),
  share: share("Share of each list", REQUIRED),
  // The service keeps the moment after the last day.
  until: text("Last day", {
    type: "date",
    show: (end) => new Date(new Date(end) - 1).toISOString().slice(0, 10),
  }),
};
const VARIANT = { name: text("Variant's name", REQUIRED), share: share("Share of listeners", REQUIRED) };
const SHOWINGS = {
  max_showings: amount("Showings before an unplayed song gives way", { max: 30, step: 1, placeholder: 5 }),
};

export const placementEditor = (name) =>
  slot(() => (name ? get(path`placements/${name}`) : { options: {}, boosts: [], variants: [] }), editor, {
    once: true,
  });

function editor({ name, ...stored }) {
  const [options, showings] = [
    optionsOf("Options of its lists", stored.options),
    fieldsFor(SHOWINGS, stored),
  ];
  const boosts = rowsOf("boost", stored.boosts, (boost) => fieldsFor(BOOST, boost));
  const variants = rowsOf("variant", stored.variants, variantFields);
  async function save(typed) {
    const savedAs = name ?? typed.placement;
    if (!name && (await get("placements")).items.some((other) => other.name === savedAs))
      throw new Error(`There is a placement named ${savedAs} already.`);
    const definition = { options: options.read(), boosts: boosts.read(), variants: variants.read() };
    await put(path`placements/${savedAs}`, { ...definition, ...showings.read() });
    location.replace(link("placements", savedAs));
  }
  const fields = [
    h("div.fields", !name && field("Name", input("placement", { placeholder: "home", pattern: ".*\\S.*" }))),
    options,
    showings,
    h("div.wide", h("h3", "Boosts"), hint("Keep a share of each list for songs that have a tag.")),
    boosts,
    h(
      "div.wide",
      h("h3", "Variants"),
      hint("Give shares of the listeners other options, and compare how they play."),
    ),
    variants,
  ];
  return card(
    h("span.subject", name ? `Edit ${name}` : "New placement"),
    form("Save placement", fields, save),
  );
}

/** An option that is left empty is not sent, so it is inherited. Those that have no field here stay. */
function optionsOf(title, stored = {}) {
  const fields = fieldsFor({ ...MAIN_OPTIONS, ...OTHER_OPTIONS }, stored);
  const isBlank = (value) => value === null || value?.length === 0;
  // One that was stored blank lifts what it would inherit.
  const isSent = ([name, value]) => !isBlank(value) || isBlank(stored[name]);
  const read = () => Object.fromEntries(Object.entries({ ...stored, ...fields.read() }).filter(isSent));
  return Object.assign(h("details.wide", h("summary.hint", title), fields), { read });
}

function variantFields(variant) {
  const [own, options] = [fieldsFor(VARIANT, variant), optionsOf("What differs", variant.options)];
  return Object.assign(h("div.stack", own, options), {
    read: () => ({ ...own.read(), options: options.read() }),
  });
}

/** A list that rows can be added to and removed from. `fieldsOf(value)` gives an element with a `read()`. */
function rowsOf(noun, stored, fieldsOf) {
  function row(value) {
    const discard = () => {
      element.remove();
      add.focus();
    };
    const element = h("li.with-button", fieldsOf(value), button(`Remove ${noun}`, discard));
    return element;
  }
  const list = h("ul.lines", stored.map(row));
  const add = button(`Add a ${noun}`, () => list.appendChild(row({})).querySelector("input").focus());
  const read = () => [...list.children].map((element) => element.firstChild.read());
  return Object.assign(h("div.wide", list, add), { read });
}
