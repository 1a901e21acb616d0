import { get, path, put, remove } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { titleOf } from "../../lib/format.js";
import { canWrite } from "../../lib/session.js";
import { button, choice, select } from "../../parts/controls.js";
import { iconButton } from "../../parts/icons.js";
import { attempt, toast } from "../../parts/messages.js";
import { empty, hint, notice } from "../../parts/panels.js";
import { pagedSlot } from "../../parts/slot.js";
import { songList } from "../../parts/songs.js";
import { STRATEGIES } from "./strategies.js";
import { tasteCard } from "./taste.js";

const [LIKE, DISLIKE] = [5, 1];
const POOLS = [
  ["all", "All songs"],
  ["new", "New songs"],
];

export function recommendationsTab(user, onChange) {
  const query = { n: 20 };
  const loadPage = async (cursor) => ({
    ...query,
    ...(await get(path`users/${user}/recommendations`, { ...query, cursor })),
  });
  const list = pagedSlot(loadPage, ({ items, fallback, strategy, songs }) => [
    fallback &&
      strategy !== "popular" &&
      items.length > 0 &&
      notice(
        "This strategy knows too little about this listener so far, so these are popular and varied songs.",
      ),
    songs === "new" && hint("Nobody has played these yet, so they are ranked by sound and artist."),
    items.length
      ? songList(items, { actions, ...(fallback && { note: () => null }) })
      : empty(
          "Nothing to recommend",
          "No song that this listener has yet to hear is left. Add music, or widen the choice above.",
        ),
  ]);
  const taste = tasteCard(user);
  const refresh = () => Promise.all([list.refresh(), taste.refresh(), onChange()]);

  function ratingButton(song, name, verb, rating) {
    const url = () => path`users/${user}/ratings/${song.id}`;
    // A song with a rating is never on this list, so undoing has no earlier rating to restore.
    const undo = async () => {
      await remove(url());
      toast(`${titleOf(song)} is unrated again.`);
      await refresh();
    };
    const rate = async () => {
      await put(url(), { rating });
      toast(`${verb}d ${titleOf(song)}.`, button("Undo", undo));
      await refresh();
    };
    return iconButton(name, `${verb} ${titleOf(song)}`, attempt(rate));
  }

  const actions = (song) =>
    canWrite() && [
      ratingButton(song, "like", "Like", LIKE),
      ratingButton(song, "dislike", "Dislike", DISLIKE),
    ];

  function ask(change) {
    Object.assign(query, change);
    list.restart();
  }

  const strategy = select(
    STRATEGIES.map(({ name, label }) => [name, label]),
    { "aria-label": "Strategy", onchange: () => ask({ strategy: strategy.value }) },
  );
  const controls = h(
    "div.section-head",
    choice("Songs", POOLS, (songs) => ask({ songs })),
    strategy,
  );
  return h("div.with-aside", h("section.stack", { "aria-label": "Recommendations" }, controls, list), taste);
}
