import { get, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { dotted, titleOf } from "../../lib/format.js";
import { choose, chosen } from "../../lib/place.js";
import { button, choice, chosenOf } from "../../parts/controls.js";
import { pickedSong } from "../../parts/dialogs.js";
import { empty, notice } from "../../parts/panels.js";
import { playButton } from "../../parts/player.js";
import { refreshPage, slot } from "../../parts/slot.js";
import { songList } from "../../parts/songs.js";
import { musicHead } from "./browsing.js";

const LENGTHS = ["10", "20", "40"].map((n) => [n, `${n} songs`]);

export function pathsView() {
  const load = () =>
    chosen("from") && chosen("to")
      ? get(path`songs/${chosen("from")}/path`, { to: chosen("to"), n: chosenOf("n", LENGTHS) })
      : {};
  const list = slot(load, ({ items, fallback }) =>
    items
      ? [
          fallback &&
            notice("Segue knows too little about these two, so the songs between are popular ones."),
          h("div", playButton(items)),
          songList(items),
        ]
      : empty("Choose two songs", "A path leads from one to the other in even steps."),
  );
  const ends = h("div.columns", end("from", "First song"), end("to", "Last song"));
  return [musicHead("paths", choice("Length", "n", LENGTHS, list.refresh)), ends, list];
}

function end(name, label) {
  const change = async () => {
    const song = await pickedSong(label);
    if (song) choose({ [name]: song.id });
    await refreshPage();
  };
  const naming = slot(
    () => chosen(name) && get(path`songs/${chosen(name)}`),
    (song) =>
      h("div", h("p.hint", label), h("strong", song ? dotted(titleOf(song), song.artist) : "None yet")),
  );
  const attributes = { "aria-label": `Choose the ${label.toLowerCase()}` };
  return h("div.card.with-button", naming, button("Choose", change, attributes));
}
