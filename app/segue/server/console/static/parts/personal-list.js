// A listener's list, whose songs they can like, dislike and block.

import { h } from "../lib/dom.js";
import { canWrite } from "../lib/session.js";
import { opinionButtons } from "./opinions.js";
import { refreshPage } from "./slot.js";
import { songList } from "./songs.js";

/**
 * Gives a function that draws the list as `songList` does. A song that a change takes off it leaves
 * a row that
 * says so, with Undo: no other song slides under the pointer, and the keyboard keeps its place.
 */
export function personalList(user) {
  let list;
  let last;

  const rowOf = (id) => [...list.children].find((row) => row.dataset.key === id);

  async function onDone(song, change) {
    last = { change, id: song.id, position: [...list.children].indexOf(rowOf(song.id)) };
    await refreshPage();
    const row = rowOf(song.id);
    if (!row?.matches(".gone")) last = null;
    else if (document.activeElement === row) row.lastChild.focus();
  }

  function undoRow({ id, change: { text, undo } }) {
    const button = h("button.button", { onclick: undo, "aria-label": `Undo: ${text}` }, "Undo");
    return h("li.gone", { "data-key": id }, h("span", text), button);
  }

  return (songs, options) => {
    list = songList(songs, {
      ...options,
      actions: (song) => canWrite() && opinionButtons(user, song, onDone),
    });
    if (last && (last.change.isUndone || rowOf(last.id))) last = null;
    if (last) list.insertBefore(undoRow(last), list.children[last.position] ?? null);
    return list;
  };
}
