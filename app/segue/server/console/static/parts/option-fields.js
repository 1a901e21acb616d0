// Fields for the options of a list, as mixes and placements keep them.

import { fill, h } from "../lib/dom.js";
import { STRATEGY_OPTIONS } from "../lib/strategies.js";
import { checkbox, field, input, namesOf, select, suggesting } from "./controls.js";
import { GENRES } from "./covers.js";
import { iconButton } from "./icons.js";

// Those that the bundled model hears. Tags may give others.
const MOODS = "mellow,party,heavy,acoustic,instrumental,female vocals,electronic,dance,folk,soul,funk".split(
  ",",
);

// Scaling would turn 35% into 0.35000000000000003.
const rounded = (value) => Number(value.toPrecision(12));

// Each kind of field takes a stored value, and gives its `element` and a `read()` for the value as it is now.

/** Names are entered one by one, since a comma may be part of one. */
const names =
  (label, suggest = () => []) =>
  (stored, name) => {
    let kept = stored ?? [];
    const chips = h("ul.chips");
    const read = () => [...new Set([...kept, box.value.trim()])].filter(Boolean);
    function keep(values) {
      kept = values;
      fill(chips, kept.map(chip));
    }
    function chip(value) {
      const drop = () => {
        keep(kept.filter((other) => other !== value));
        box.focus();
        box.dispatchEvent(new Event("input", { bubbles: true }));
      };
      return h("li", value, iconButton("close", `Remove ${value}`, drop));
    }
    function onkeydown(event) {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      keep(read());
      box.value = "";
    }
    const box = input(name, { required: false, placeholder: "Enter adds another", onkeydown });
    keep(kept);
    return { element: h("div.field", field(label, suggesting(box, suggest)), chips), read };
  };

/**
 * `scale` is how many of the stored unit make one that is shown, and `blank` is what an empty field
 * stands for.
 */
export const amount =
  (label, { scale = 1, blank, ...limits } = {}) =>
  (stored, name) => {
    const value = stored === null || stored === undefined ? null : rounded(stored / scale);
    const box = input(name, { type: "number", required: false, min: 0, step: "any", value, ...limits });
    return {
      element: field(label, box),
      read: () => (box.value ? rounded(box.valueAsNumber * scale) : blank),
    };
  };

export const share = (label, more) => amount(`${label} (%)`, { scale: 0.01, max: 100, ...more });

/** Text that is read back as it was stored, unless it is edited. `show` gives the part of it to edit. */
export const text =
  (label, { show = (value) => value, ...attributes } = {}) =>
  (stored, name) => {
    const box = input(name, { required: false, value: stored && show(stored), ...attributes });
    const read = () => (box.value === box.defaultValue ? (stored ?? null) : box.value.trim() || null);
    return { element: field(label, box), read };
  };

const year = (label) =>
  text(label, { type: "number", min: 1000, max: 9999, placeholder: "Year", show: (day) => day.slice(0, 4) });

const oneOf = (label, options) => (stored, name) => {
  const control = select([["", "As usual"], ...options], { name }, stored);
  return { element: field(label, control), read: () => control.value || undefined };
};

export const flag = (label) => (stored) => {
  const element = checkbox(label, { checked: stored });
  return { element, read: () => element.control.checked };
};

const BOUND = { blank: null };

export const MAIN_OPTIONS = {
  genre: names("Genres", () => GENRES),
  mood: names("Moods", () => MOODS),
  seed_artists: names("More like these artists", namesOf("artists")),
  heard: oneOf("Songs", [
    ["any", "Heard or not"],
    ["no", "Only unheard"],
    ["only", "Only heard"],
  ]),
  released_after: year("Released from"),
  released_before: year("Released before"),
  min_bpm: amount("Slowest (bpm)", BOUND),
  max_bpm: amount("Fastest (bpm)", BOUND),
  min_energy: share("Least energy", BOUND),
  max_energy: share("Most energy", BOUND),
};

export const OTHER_OPTIONS = {
  n: amount("Number of songs", { min: 1, max: 500, step: 1 }),
  max_per_artist: amount("Most by one artist", { step: 1 }),
  strategy: oneOf("Strategy", STRATEGY_OPTIONS),
  shuffle: share("Shuffle"),
  artist: names("Only these artists", namesOf("artists")),
  not_artist: names("Not these artists", namesOf("artists")),
  tag: names("With all these tags"),
  not_tag: names("Without these tags"),
  not_genre: names("Not these genres", () => GENRES),
  artists: oneOf("Artists", [
    ["all", "Known or new"],
    ["known", "Only known"],
    ["new", "Only new"],
  ]),
  min_duration_s: amount("Shortest (minutes)", { ...BOUND, scale: 60 }),
  max_duration_s: amount("Longest (minutes)", { ...BOUND, scale: 60 }),
};

/** An element for these kinds of field, whose `read()` gives their values by name. */
export function fieldsFor(kinds, stored = {}) {
  const fields = Object.entries(kinds).map(([name, kind]) => ({ name, ...kind(stored[name], name) }));
  const read = () => Object.fromEntries(fields.map(({ name, read }) => [name, read()]));
  return Object.assign(
    h(
      "div.fields",
      fields.map(({ element }) => element),
    ),
    { read },
  );
}
