import { get, path } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { STRATEGIES } from "../../lib/strategies.js";
import { card, empty, hint, notice } from "../../parts/panels.js";
import { slot } from "../../parts/slot.js";
import { songList } from "../../parts/songs.js";

export function compareTab(user) {
  const load = ({ name }) => get(path`users/${user}/recommendations`, { n: 8, strategy: name });
  return slot(
    () => Promise.all(STRATEGIES.map(load)),
    (lists) => [
      h(
        "div.compare",
        lists.map((list, index) => column(STRATEGIES[index], list, lists[0])),
      ),
      hint("H2 marks a song that is second on the hybrid list."),
    ],
  );
}

function column({ name, label, about }, list, hybrid) {
  function note(song) {
    const place = hybrid.items.findIndex(({ id }) => id === song.id) + 1;
    return (
      list !== hybrid && place > 0 && h("span", { title: `Number ${place} on the hybrid list` }, `H${place}`)
    );
  }
  return card(
    label,
    hint(about),
    h(
      "div",
      list.fallback && name !== "popular" && notice("Too little to go on, so these are popular songs."),
      list.items.length ? songList(list.items, { note }) : empty("No songs", "None is left to recommend."),
    ),
  );
}
