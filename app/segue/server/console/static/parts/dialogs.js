// Questions that need an answer first. Each gives null if the visitor thinks better of it.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, dotted, titleOf } from "../lib/format.js";
import { field, listenerInput, searchBox } from "./controls.js";
import { hint } from "./panels.js";
import { slot } from "./slot.js";

const MOST_FOUND = 8;

/** `content(answer)` draws the dialog's middle. With a `verb`, its button answers with the form's values. */
function ask(question, content, verb) {
  return new Promise((resolve) => {
    let result = null;
    const answer = (value) => {
      result = value;
      dialog.close();
    };
    const onsubmit = (event) => {
      event.preventDefault();
      if (verb) answer(Object.fromEntries(new FormData(event.target)));
    };
    const onclose = () => {
      dialog.remove();
      resolve(result);
    };
    const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel");
    const buttons = h("div.row", cancel, verb && h("button.button.primary", verb));
    const form = h("form.stack", { onsubmit }, h("h2", question), content(answer), buttons);
    const dialog = h("dialog", { "aria-label": question, onclose }, form);
    document.body.append(dialog);
    dialog.showModal();
  });
}

export const confirmed = (question, consequence, verb) => ask(question, () => h("p", consequence), verb);

export async function askedForListener(question, verb) {
  const answer = await ask(question, () => field("Listener", listenerInput("user")), verb);
  return answer?.user.trim() || null;
}

const optionList = (options, answer) =>
  h(
    "ul.menu",
    options.map(([value, label]) =>
      h("li", h("button", { type: "button", onclick: () => answer(value) }, label)),
    ),
  );

/** `options` is a list of [value, label]. */
export const picked = (question, options) => ask(question, (answer) => optionList(options, answer));

export const pickedSong = (question, search) =>
  searched(question, "songs", search, (song) => [titleOf(song), dotted(song.artist, song.album, song.id)]);

export const pickedArtist = (question, search) =>
  searched(question, "artists", search, (artist) => [artist.name, count(artist.songs, "song")]);

/** `words` is searched for at first, and the one whose id is `except` is left out. */
function searched(question, kind, { words = "", except, advice } = {}, describe) {
  return ask(question, (answer) => {
    const option = (item) => {
      const [title, details] = describe(item);
      return [item, [h("strong", title), " ", h("span.hint", details)]];
    };
    const found = slot(
      async () => (await get(kind, { q: words, n: MOST_FOUND })).items.filter(({ id }) => id !== except),
      (items) =>
        items.length ? optionList(items.map(option), answer) : hint("Nothing has all these words."),
    );
    const search = searchBox(`Search ${kind}`, words, (typed) => {
      words = typed;
      found.refresh();
    });
    return [advice && h("p", advice), search, found];
  });
}
