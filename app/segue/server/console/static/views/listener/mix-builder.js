// Making or changing a mix, beside a preview that follows every edit.

import { get, path, post, put } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { listenerLink } from "../../lib/links.js";
import { isListener } from "../../lib/session.js";
import { afterTyping, form } from "../../parts/controls.js";
import {
  amount,
  fieldsFor,
  flag,
  MAIN_OPTIONS,
  OTHER_OPTIONS,
  share,
  text,
} from "../../parts/option-fields.js";
import { card, empty, hint } from "../../parts/panels.js";
import { slot } from "../../parts/slot.js";
import { songList } from "../../parts/songs.js";

const NEW_MIX = { query: { n: 50, heard: "any" }, flow: true, playlist: true };
const NAMING = { name: text("Name", { required: true, maxlength: 200 }), description: text("Description") };
const DRAWING = {
  favourites: share("Favourites"),
  refresh_hours: amount("Hours between draws", { min: 0.01, placeholder: 24 }),
  rotate: flag("Rest songs that it has offered"),
  flow: flag("Order it to flow"),
  playlist: flag("Keep it as a playlist"),
};
const SHARING = { with_user: text("Also to suit listener") };

export const mixBuilder = (user, id) =>
  slot(
    () => (id ? get(path`users/${user}/mixes/${id}`) : NEW_MIX),
    (mix) => builder(user, mix),
    { once: true },
  );

function builder(user, mix) {
  const { id, custom, refreshed_at, next_refresh_at, fallback, items, ...stored } = mix;
  const naming = fieldsFor(NAMING, stored);
  const drawing = fieldsFor({ ...(!isListener() && SHARING), ...DRAWING }, stored);
  const [main, other] = [MAIN_OPTIONS, OTHER_OPTIONS].map((kinds) => fieldsFor(kinds, stored.query));
  // What the API set, and this form has no field for, stays.
  const definition = () => ({
    ...stored,
    ...naming.read(),
    ...drawing.read(),
    query: { ...stored.query, ...main.read(), ...other.read() },
  });

  const preview = slot(
    () => post(path`users/${user}/mixes/preview`, definition()),
    ({ items }) =>
      items.length
        ? [hint(count(items.length, "song")), songList(items, { source: "preview" })]
        : empty(
            "No song fits",
            "Loosen a limit. Tempo, energy and moods need songs whose audio Segue has heard.",
          ),
  );
  async function save() {
    const savedAs = id ?? (await freeId(user, naming.read().name ?? ""));
    await put(path`users/${user}/mixes/${savedAs}`, definition());
    location.replace(listenerLink(user, "mixes", savedAs));
  }
  const more = h("details.wide", h("summary.hint", "More options"), other, drawing);
  const fields = form("Save mix", [naming, main, more], save);
  // A number that is half typed may be out of range.
  const follow = afterTyping(() => fields.querySelector("[type=number]:invalid") || preview.refresh());
  for (const part of [main, more]) part.addEventListener("input", follow);
  return h(
    "div.halves",
    card(h("span.subject", id ? `Edit ${mix.name}` : "New mix"), fields),
    h("section.stack", { "aria-label": "Preview" }, h("h2", "Preview"), preview),
  );
}

/** A new mix never takes the place of one with the same name. */
async function freeId(user, name) {
  const taken = new Set((await get(path`users/${user}/mixes`)).items.map(({ id }) => id));
  // The prefix keeps it from the id of a ready-made mix that was deleted, or has yet to appear.
  const stem = ["my", ...(name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["mix"])].join("-");
  let id = stem;
  for (let number = 2; taken.has(id); number++) id = `${stem}-${number}`;
  return id;
}
