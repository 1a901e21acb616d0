import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clock, dotted } from "../lib/format.js";
import { canEditCatalogue } from "../lib/session.js";
import { empty, linkButton } from "../parts/panels.js";
import { pagedSlot } from "../parts/slot.js";
import { songFlags, songList } from "../parts/songs.js";

const TYPING_MS = 150;

// Kept between visits, so that going back from a song finds the same results.
let words = "";

export function songsView() {
  const loadPage = async (cursor) => ({
    searched: words,
    ...(await get("songs", { q: words, n: 50, cursor })),
  });
  const note = (song) =>
    h(
      "span.reason",
      dotted(song.album, song.released?.slice(0, 4), song.duration_s && clock(song.duration_s), ...song.tags),
    );
  const results = pagedSlot(loadPage, ({ items, searched }) =>
    items.length ? songList(items, { note, actions: songFlags }) : nothing(searched),
  );
  let typing;
  const oninput = ({ target }) => {
    words = target.value;
    clearTimeout(typing);
    typing = setTimeout(results.restart, TYPING_MS);
  };
  const search = h("input", {
    type: "search",
    value: words,
    placeholder: "Artist, title, album or id",
    "aria-label": "Search songs",
    oninput,
  });
  return [h("header.page-head", h("h1", "Songs"), search), results];
}

const nothing = (searched) =>
  searched
    ? empty(`No song matches “${searched}”`, "Each word has to be in its artist, title, album or id.")
    : empty(
        "No songs yet",
        "They come from files, a table or a Subsonic server.",
        canEditCatalogue() && linkButton("Add music", "#/add"),
      );
