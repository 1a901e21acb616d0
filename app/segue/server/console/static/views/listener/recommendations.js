import { get, path } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { choose } from "../../lib/place.js";
import { STRATEGY_OPTIONS } from "../../lib/strategies.js";
import { choice, chosenOf, select } from "../../parts/controls.js";
import { empty, hint, notice } from "../../parts/panels.js";
import { personalList } from "../../parts/personal-list.js";
import { playButton } from "../../parts/player.js";
import { pagedSlot } from "../../parts/slot.js";
import { tasteCard } from "./taste.js";

const POOLS = [
  ["all", "All songs"],
  ["new", "New songs"],
];

export function recommendationsTab(user) {
  const [drawSongs, play] = [personalList(user), h("div")];
  const loadPage = async (cursor) => {
    const query = { strategy: chosenOf("strategy", STRATEGY_OPTIONS), songs: chosenOf("songs", POOLS) };
    return { query, ...(await get(path`users/${user}/recommendations`, { ...query, n: 20, cursor })) };
  };
  const list = pagedSlot(loadPage, ({ items, fallback, query: { strategy, songs } }) => {
    const source = path`${user}/next/${strategy}/${songs}`;
    fill(play, playButton(items, source));
    return [
      fallback &&
        strategy !== "popular" &&
        items.length > 0 &&
        notice("This strategy has too little to go on so far, so these are popular and varied songs."),
      songs === "new" && hint("Nobody has played these yet, so they are ranked by sound and artist."),
      drawSongs(items, { source, ...(fallback && { note: () => null }) }),
      !items.length &&
        empty(
          "Nothing to recommend",
          "No song that this listener has yet to hear is left. Add music, or widen the choice above.",
        ),
    ];
  });
  const onchange = () => {
    choose({ strategy: strategy.value });
    list.restart();
  };
  const strategy = select(
    STRATEGY_OPTIONS,
    { "aria-label": "Strategy", onchange },
    chosenOf("strategy", STRATEGY_OPTIONS),
  );
  const controls = h(
    "div.section-head",
    play,
    h("div.row", choice("Songs", "songs", POOLS, list.restart), strategy),
  );
  return h(
    "div.with-aside",
    h("section.stack", { "aria-label": "Recommendations" }, controls, list),
    tasteCard(user),
  );
}
